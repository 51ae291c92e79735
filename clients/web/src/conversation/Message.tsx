import { Brain, GitFork, ListChecks, Pencil, ScrollText } from "lucide-react";
import { memo, type ReactNode } from "react";
import { t } from "../i18n";
import type { ShownMessage } from "../rpc";
import { Button, classes, IconButton, Later, Notice, Pill, Spinner, Time } from "../ui";
import { StoredAttachments } from "./Attachments";
import { editInFork, fork, remedyFor, stop } from "./actions";
import { TurnChanges } from "./Changes";
import { Markdown } from "./Markdown";
import { Clipped, CopyButton, Fold } from "./parts";
import { useThread } from "./thread";

const REQUEST_CHARACTERS = 2_000;

interface Props {
  message: ShownMessage;
  isLast: boolean;
  /** It is what the agent says before it uses tools, and not its answer. */
  leadsToSteps: boolean;
}

export const Message = memo(function Message({ message, isLast, leadsToSteps }: Props) {
  const { id, type, content } = message;
  // The line that tells the model of an undo is in the user's name, but they did not write it.
  if (type === "user" && (message.isEditable || message.isQueued))
    return <Request message={message} />;
  if (type === "assistant") return <Reply message={message} hasActions={!leadsToSteps} />;
  if (type === "changes") return <TurnChanges message={message} />;
  if (type !== "plan" && type !== "summary") return <Remark message={message} isLast={isLast} />;
  const [Icon, title] =
    type === "plan"
      ? [ListChecks, t("Plan")]
      : message.summaryKind === "handoff"
        ? [ScrollText, t("Summary to carry on from")]
        : [ScrollText, t("Summary of earlier messages")];
  const summary = (
    <>
      <Icon aria-hidden />
      {title}
      {message.isExtract && <Pill>{t("an extract, not written by a model")}</Pill>}
    </>
  );
  return (
    <Fold id={id} className="talk-card talk-note" isOpen={type === "plan"} summary={summary}>
      <Markdown text={content} />
    </Fold>
  );
});

function Request({ message }: { message: ShownMessage }) {
  const thread = useThread();
  const { id, content, isQueued, isSteering, isWithdrawn } = message;
  return (
    <article
      className={classes("talk-request", (isQueued || isWithdrawn) && "unsent")}
      aria-label={t("You")}
    >
      <StoredAttachments attachments={message.attachments} />
      {content && (
        <div className="talk-bubble">
          <Clipped text={content} most={REQUEST_CHARACTERS}>
            {(text) => <p>{text}</p>}
          </Clipped>
        </div>
      )}
      {isQueued ? (
        <div className="talk-actions shown">
          {isSteering ? t("Reaches the agent before its next step") : t("Waits for its turn")}
          <Button small variant="quiet" onPress={() => stop(thread, message.turnId)}>
            {t("Withdraw")}
          </Button>
        </div>
      ) : (
        <Actions message={message} state={isWithdrawn && t("withdrawn")}>
          <IconButton
            small
            icon={Pencil}
            label={t("Edit and send again, in a fork")}
            onPress={() => editInFork(thread, id)}
          />
        </Actions>
      )}
    </article>
  );
}

function Reply({ message, hasActions }: { message: ShownMessage; hasActions: boolean }) {
  const thread = useThread();
  const { id, reasoning, isStreaming } = message;
  return (
    <article className="talk-reply" aria-label={t("Agent")} aria-busy={isStreaming}>
      {reasoning && <Reasoning id={id} text={reasoning} />}
      <Markdown text={message.content} isStreaming={isStreaming} />
      <StoredAttachments attachments={message.attachments} />
      {isStreaming ? (
        <div className="talk-actions shown">
          <Spinner label={t("still writing")} />
        </div>
      ) : (
        hasActions && (
          <Actions message={message} state={message.isPartial && t("cut short")}>
            <IconButton
              small
              icon={GitFork}
              label={t("Fork from here")}
              onPress={() => fork(thread, { atMessage: id })}
            />
          </Actions>
        )
      )}
    </article>
  );
}

function Actions(props: { message: ShownMessage; state: string | false; children: ReactNode }) {
  const { message, state, children } = props;
  return (
    <div className={classes("talk-actions", state && "shown")}>
      {state && <Pill color="var(--warning)">{state}</Pill>}
      <Later>
        <CopyButton text={message.content} />
        {children}
        {message.timestamp && <Time at={message.timestamp} />}
      </Later>
    </div>
  );
}

export function Reasoning({ id, text, isLive }: { id: string; text: string; isLive?: boolean }) {
  const summary = (
    <>
      {isLive ? <Spinner /> : <Brain aria-hidden />}
      {t("Reasoning")}
      {isLive && <span className="truncate">{text.slice(-80)}</span>}
    </>
  );
  return (
    <Fold id={`reasoning ${id}`} className="talk-reasoning" summary={summary}>
      <Markdown text={text} isStreaming={isLive} />
    </Fold>
  );
}

function Remark({ message, isLast }: { message: ShownMessage; isLast: boolean }) {
  const thread = useThread();
  const { type, content, remedy, isError } = message;
  const offer = remedy && remedyFor(thread, remedy);
  // The banner above the composer offers to try again, for as long as that is possible.
  const action = isLast && offer && remedy.action !== "resume" ? offer : undefined;
  const kind = ["error", "info", "user"].includes(type) ? "" : `${type}: `;
  const text = (
    <Clipped
      text={`${kind}${content}${remedy && !offer ? `\n${remedy.advice}` : ""}`}
      most={REQUEST_CHARACTERS}
    >
      {(text) => <p>{text}</p>}
    </Clipped>
  );
  return (
    <div className="talk-remark">
      {isError || action ? (
        <Notice tone={isError ? "danger" : "info"} action={action}>
          {text}
        </Notice>
      ) : (
        text
      )}
    </div>
  );
}
