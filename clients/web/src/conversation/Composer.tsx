import { ArrowUp, Plus, Square } from "lucide-react";
import { type ClipboardEvent, type KeyboardEvent, useLayoutEffect, useRef, useState } from "react";
import { FileTrigger } from "react-aria-components";
import { t } from "../i18n";
import { call, Disconnected, type Session, useConnection } from "../rpc";
import { Button, explain, IconButton, isComposing, isTouchScreen, Later, Notice } from "../ui";
import { AgentBadges } from "./AgentBadges";
import { DraftAttachments } from "./Attachments";
import { attempt, fork, openBadge, remedyFor, stop, update } from "./actions";
import { showSessionChanges } from "./Changes";
import { useCompletions } from "./Completions";
import { attach, changeDraft, draftOf, sendDraft, useDraft } from "./drafts";
import { PlaceBadges } from "./PlaceBadges";
import { isBusy, type Thread, useSession, useThread } from "./thread";
import { undoLatest } from "./undo";
import { mergeWorktree } from "./Worktree";

export function Composer() {
  const thread = useThread();
  const { sessionId } = thread;
  const isWorking = isBusy(useSession());
  const { text, files, isSending } = useDraft(sessionId);
  const box = useRef<HTMLTextAreaElement>(null);
  const [failure, setFailure] = useState<{ error: unknown; text: string }>();
  const setText = (text: string) => changeDraft(sessionId, { text });
  const completions = useCompletions(box, text, setText);
  const recall = useRecall(text, setText);
  const hasContent = text.trim() !== "" || files.length > 0;
  const canSend = hasContent && !isSending && files.every((each) => each.upload && !each.problem);
  if (useConnection().state === "connected" && failure?.error instanceof Disconnected)
    setFailure(undefined);
  const problem =
    failure?.text === text && explain(failure.error, (each) => remedyFor(thread, each));

  useLayoutEffect(() => {
    const element = box.current as HTMLTextAreaElement;
    element.style.height = "";
    if (text) element.style.height = `${element.scrollHeight}px`;
  }, [text]);

  async function send(steer: boolean) {
    if (!canSend) return;
    setFailure(undefined);
    box.current?.focus();
    try {
      if (await ranAsCommand(thread, text)) return;
      thread.jumpToEnd();
      await sendDraft(sessionId, { steer });
    } catch (error) {
      setFailure({ error, text });
    }
  }

  function onKeyDown(event: KeyboardEvent<HTMLTextAreaElement>) {
    if (isComposing(event.nativeEvent)) return event.stopPropagation();
    if (completions.takes(event) || recall(event)) return event.preventDefault();
    // A touch keyboard has no Shift-Enter, so there Enter makes a new line.
    const isTouch = isTouchScreen() && !event.ctrlKey && !event.metaKey;
    if (event.key !== "Enter" || event.shiftKey || isTouch) return;
    event.preventDefault();
    send(!event.altKey);
  }

  function onPaste(event: ClipboardEvent) {
    const { files, types } = event.clipboardData;
    // Word and Excel put a picture of the copied text beside it.
    if (files.length === 0 || (types.includes("text/plain") && types.includes("text/html"))) return;
    event.preventDefault();
    for (const file of files) attach(sessionId, file);
  }

  return (
    <>
      {problem && (
        <Notice tone="danger" action={problem.action}>
          {problem.text}
        </Notice>
      )}
      <div className="talk-composer">
        {completions.list}
        <DraftAttachments files={files} />
        <textarea
          ref={box}
          rows={1}
          aria-label={t("Message")}
          placeholder={isWorking ? t("Correct the agent as it works…") : t("Write a message…")}
          value={text}
          {...completions.boxProps}
          onChange={(event) => {
            if (!text) call("turn.prepare", { sessionId }).catch(() => {});
            setText(event.target.value);
            completions.onTyped();
          }}
          onKeyDown={onKeyDown}
          onPaste={onPaste}
        />
        <div className="talk-tools">
          <Later>
            <FileTrigger
              allowsMultiple
              onSelect={(chosen) => {
                for (const file of chosen ?? []) attach(sessionId, file);
                box.current?.focus();
              }}
            >
              <IconButton icon={Plus} label={t("Attach files")} />
            </FileTrigger>
            <div className="talk-badges">
              <AgentBadges />
            </div>
            {isWorking && (
              <IconButton
                variant="plain"
                className="talk-stop"
                icon={Square}
                label={t("Stop")}
                onPress={() => stop(thread)}
              />
            )}
            {(!isWorking || hasContent) && (
              <IconButton
                variant="primary"
                icon={ArrowUp}
                label={t("Send")}
                keys="Enter"
                isDisabled={!canSend && !isSending}
                isPending={isSending}
                onPress={() => send(true)}
              />
            )}
          </Later>
        </div>
      </div>
      <div className="talk-badges talk-place">
        <Later>
          <PlaceBadges />
        </Later>
        {isWorking && hasContent && (
          <Button
            small
            variant="quiet"
            className="talk-later"
            isDisabled={!canSend}
            onPress={() => send(false)}
          >
            {t("Send after this turn")}
          </Button>
        )}
      </div>
    </>
  );
}

async function ranAsCommand(thread: Thread, text: string): Promise<boolean> {
  const { sessionId } = thread;
  if (!text.startsWith("/")) return false;
  const { command, argument } = await call("draft.parse", { sessionId, text });
  if (!command) return false;
  changeDraft(sessionId, { text: "" });
  const commands = {
    compact: () => call("session.compact", { sessionId }),
    fork: () => fork(thread, { name: argument || null }),
    undo: () => undoLatest(thread),
    diff: () => showSessionChanges(thread),
    merge: () => mergeWorktree(thread.state.session as Session),
    model: async () => (argument ? update(thread, { model: argument }) : openBadge("model")),
  };
  attempt(thread, commands[command]() as Promise<unknown>);
  return true;
}

/** Up in an empty box brings back earlier prompts, until one of them is edited. */
function useRecall(text: string, setText: (text: string) => void) {
  const { sessionId } = useThread();
  const recalled = useRef({ prompts: [""], place: 0 }).current;

  async function move(by: number) {
    if (!text) {
      const { prompts } = await call("draft.history", { sessionId });
      if (draftOf(sessionId).text) return;
      Object.assign(recalled, { prompts: ["", ...prompts], place: 0 });
    }
    recalled.place = Math.max(0, Math.min(recalled.place + by, recalled.prompts.length - 1));
    setText(recalled.prompts[recalled.place] ?? "");
  }

  return ({ key, shiftKey, currentTarget: box }: KeyboardEvent<HTMLTextAreaElement>): boolean => {
    const isUp = key === "ArrowUp" && !text.slice(0, box.selectionStart).includes("\n");
    const isDown = key === "ArrowDown" && !!text && !text.slice(box.selectionEnd).includes("\n");
    const isUnedited = !text || text === recalled.prompts[recalled.place];
    if (!(isUp || isDown) || shiftKey || !isUnedited) return false;
    move(isUp ? 1 : -1).catch(() => {});
    return true;
  };
}
