// The conversation view. It needs the kit's <Overlays/>, a HostContext and a started connection.
import { FileDiff, Paperclip, Search, Trash2 } from "lucide-react";
import { type ReactNode, useEffect, useMemo, useState } from "react";
import { t } from "../i18n";
import { Empty, Failure, FileDrop, IconButton, Later, Loading } from "../ui";
import { Approvals } from "./Approvals";
import { showFiles } from "./Attachments";
import { attempt } from "./actions";
import { BackgroundButton } from "./Background";
import { Banners } from "./Banners";
import { showSessionChanges } from "./Changes";
import { Composer } from "./Composer";
import { attach } from "./drafts";
import { FindBar } from "./FindBar";
import { useHost } from "./host";
import { Transcript } from "./Transcript";
import { Thread, ThreadContext, useThread, useThreadState } from "./thread";
import "./conversation.css";

const QUICK_MS = 100;

export interface ConversationProps {
  /** As `workspace/id`. */
  sessionId: string;
  /** The message to show first, such as a search hit. */
  messageId?: string;
  /** What matched in it, to be highlighted. */
  matchText?: string;
  /** The host's part of the header, such as the title and the session's menu. */
  header?: ReactNode;
}

export default function Conversation({ sessionId, ...props }: ConversationProps) {
  const host = useHost();
  const thread = useMemo(() => new Thread(sessionId, host), [sessionId]);
  thread.host = host;
  useEffect(() => thread.start(), [thread]);
  return (
    <ThreadContext value={thread}>
      <Frame key={sessionId} {...props} />
    </ThreadContext>
  );
}

function Frame({ messageId, matchText, header }: Omit<ConversationProps, "sessionId">) {
  const thread = useThread();
  const isReady = useThreadState((state) => !!state.session && !state.isDeleted && !state.error);
  const [findRequests, setFindRequests] = useState(0);
  // Drawing the header first would only hold up an answer that comes quickly.
  const [isOverdue, setOverdue] = useState(false);
  useEffect(() => void setTimeout(setOverdue, QUICK_MS, true), []);

  useEffect(() => {
    if (isReady && messageId) attempt(thread, thread.jumpTo(messageId, matchText));
  }, [thread, isReady, messageId, matchText]);

  useEffect(() => {
    // The browser's own find sees only the few messages that are drawn.
    function onKeyDown(event: KeyboardEvent) {
      if (event.key !== "f" || !(event.ctrlKey || event.metaKey)) return;
      if (document.querySelector("[role=dialog]")) return;
      event.preventDefault();
      setFindRequests((count) => count + 1);
    }
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  }, []);

  return (
    <section className="talk" aria-label={t("Conversation")}>
      <header className="talk-header">
        <div className="talk-title">{(isReady || isOverdue) && header}</div>
        {isReady && (
          <Later>
            <BackgroundButton />
            <IconButton
              icon={Search}
              label={t("Find in this conversation")}
              onPress={() => setFindRequests(findRequests + 1)}
            />
            <IconButton
              icon={FileDiff}
              label={t("All changes")}
              onPress={() => showSessionChanges(thread)}
            />
            <IconButton
              icon={Paperclip}
              label={t("Attached files")}
              onPress={() => showFiles(thread)}
            />
          </Later>
        )}
      </header>
      {isReady ? (
        <>
          {findRequests > 0 && (
            <FindBar request={findRequests} onClose={() => setFindRequests(0)} />
          )}
          <Transcript />
          <div className="talk-dock">
            <Banners />
            <Approvals />
            <Composer />
          </div>
        </>
      ) : (
        <Unready />
      )}
      <FileDrop onDrop={(files) => files.map((each) => attach(thread.sessionId, each))} />
    </section>
  );
}

function Unready() {
  const thread = useThread();
  const { error, isDeleted } = useThreadState((state) => state);
  if (isDeleted) return <Empty icon={Trash2} title={t("This session was deleted")} />;
  return error ? <Failure error={error} onRetry={thread.follow} /> : <Loading />;
}
