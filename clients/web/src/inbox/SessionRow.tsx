// biome-ignore-all lint/a11y/useSemanticElements: a table's rows cannot be placed freely
// biome-ignore-all lint/a11y/useFocusableInteractive: the list keeps the focus, and names its row
import {
  Archive,
  Check,
  CircleAlert,
  CirclePause,
  Ellipsis,
  Flag,
  GitBranch,
  Hand,
  Layers,
  type LucideIcon,
} from "lucide-react";
import { memo, type ReactNode } from "react";
import { baseName } from "../conversation/paths";
import { t } from "../i18n";
import type { Hit, Session } from "../rpc";
import { classes, Pill, Spinner, Time } from "../ui";
import type { Row } from "./listing";
import { LabelPill, type Organising, StatusIcon } from "./organising";
import { plain, titleOf } from "./words";

const MOST_LABELS = 3;
const LETTERS_IN_A_LINE = 42;
const HEIGHT = { plain: 56, line: 21, snippet: 18 };
// How much stays before a match, so that it is in sight in a narrow list.
const LEAD = { title: 8, snippet: 16 };

function hasTags({ session }: Row, workspace: string): boolean {
  return Boolean(
    session.labels.length ||
      session.worktreeBranch ||
      session.isArchived ||
      session.workspace !== workspace,
  );
}

/** The hit, unless its snippet would only repeat the title. */
function quotable({ hit, session }: Row): Hit | undefined {
  return hit?.matches.length && hit.snippet !== session.name ? hit : undefined;
}

function hasLongSnippet(row: Row): boolean {
  // A Chinese character is as wide as two letters.
  return (quotable(row)?.snippet.replace(/\P{ASCII}/gu, "__").length ?? 0) > LETTERS_IN_A_LINE;
}

/** Known without drawing it, so that any place in a long list can be scrolled to. */
export function heightOf(row: Row | undefined, workspace: string): number {
  if (!row) return HEIGHT.plain;
  return (
    HEIGHT.plain +
    (hasTags(row, workspace) ? HEIGHT.line : 0) +
    (hasLongSnippet(row) ? HEIGHT.snippet : 0)
  );
}

function stateOf({
  activity,
  attention,
}: Session): [name: string, tone: string, icon?: LucideIcon] | undefined {
  if (activity === "running") return [t("Running"), "accent"];
  if (activity === "waiting") return [t("Needs approval"), "warning", Hand];
  if (activity === "paused") return [t("Paused"), "warning", CirclePause];
  if (activity === "failed") return [t("Failed"), "danger", CircleAlert];
  if (activity === "interrupted") return [t("Interrupted"), "danger", CircleAlert];
  if (attention.length)
    return [attention.includes("damaged") ? t("Damaged") : t("Conflict"), "danger", CircleAlert];
  return undefined;
}

/** The matches count code points. */
function marked(
  text: string,
  matches: number[][],
  lead: number,
  tidy = (text: string) => text,
): ReactNode[] {
  const characters = [...text];
  const first = matches[0]?.[0] ?? 0;
  let shown = first > 2 * lead ? first - lead : 0;
  const parts: ReactNode[] = [shown ? "…" : ""];
  for (const [start = 0, end = 0] of matches) {
    parts.push(
      tidy(characters.slice(shown, start).join("")),
      <mark key={start}>{characters.slice(start, end).join("")}</mark>,
    );
    shown = end;
  }
  return [...parts, tidy(characters.slice(shown).join(""))];
}

interface RowProps {
  row: Row;
  id: string;
  index: number;
  top: number;
  workspace: string;
  /** Given if the session is of another workspace. */
  elsewhere?: string;
  organising: Organising;
  hasDraft: boolean;
  isOpen: boolean;
  isCursor: boolean;
  isSelected: boolean;
}

/** The list handles its clicks and keys. */
export const SessionRow = memo(function SessionRow(props: RowProps) {
  const { row, workspace, elsewhere, organising, hasDraft, isOpen, isCursor, isSelected } = props;
  const { session, hit } = row;
  const [state, tone, StateIcon] = stateOf(session) ?? [];
  const status =
    organising.statuses.find((each) => each.id === session.sessionStatus)?.label ??
    session.sessionStatus;
  const origin = [session.engine ?? session.agent, baseName(session.workingDirectory ?? "")]
    .filter(Boolean)
    .join(" · ");
  const title = titleOf(session);
  const quote = quotable(row);
  return (
    <div
      role="row"
      id={props.id}
      aria-rowindex={props.index + 1}
      aria-selected={hit?.isClose ? undefined : isSelected}
      aria-current={isOpen || undefined}
      data-index={props.index}
      className={classes("row", isCursor && "cursor", session.hasUnread && "unread", tone)}
      style={{ top: props.top, height: heightOf(row, workspace) }}
    >
      <div role="gridcell" className="row-lead">
        <span className="row-icon" role="img" aria-label={status ?? t("No status")}>
          {!state ? (
            <StatusIcon id={session.sessionStatus} statuses={organising.statuses} />
          ) : StateIcon ? (
            <StateIcon aria-hidden />
          ) : (
            <Spinner />
          )}
        </span>
        {!hit?.isClose && (
          <span className="row-tick" data-part="tick" title={t("Select")}>
            {isSelected && <Check aria-hidden />}
          </span>
        )}
      </div>
      <div role="gridcell" className="row-body">
        <div className="row-line">
          <span className="row-title truncate" title={title}>
            {hit?.titleMatches.length
              ? marked(session.name ?? "", hit.titleMatches, LEAD.title)
              : title}
          </span>
          {session.hasUnread && <span className="unread-dot" role="img" aria-label={t("Unread")} />}
          {session.isFlagged && <Flag className="flag" role="img" aria-label={t("Flagged")} />}
          <Time className="row-time" at={session.lastUsedAt} />
        </div>
        <div className="row-line row-gist">
          <span className={hasLongSnippet(row) ? "snippet" : "truncate"}>
            {state && <b>{state}</b>}
            {hasDraft && !isOpen && <b className="draft">{t("Draft")}</b>}
            {quote
              ? marked(quote.snippet, quote.matches, LEAD.snippet, plain)
              : plain(session.lastMessage || session.preview || "")}
          </span>
          {origin && !quote && (
            <span className="row-origin truncate" title={session.workingDirectory ?? undefined}>
              {origin}
            </span>
          )}
        </div>
        {hasTags(row, workspace) && (
          <div className="row-line row-tags">
            {elsewhere && (
              <Pill icon={Layers} color="var(--accent)">
                {elsewhere}
              </Pill>
            )}
            {session.isArchived && <Pill icon={Archive}>{t("Archived")}</Pill>}
            {session.worktreeBranch && <Pill icon={GitBranch}>{session.worktreeBranch}</Pill>}
            {[...new Set(session.labels)].slice(0, MOST_LABELS).map((held) => (
              <LabelPill key={held} held={held} labels={elsewhere ? [] : organising.labels} />
            ))}
            {session.labels.length > MOST_LABELS && (
              <small>+{session.labels.length - MOST_LABELS}</small>
            )}
          </div>
        )}
      </div>
      <div role="gridcell">
        <button
          type="button"
          className="row-menu"
          data-part="menu"
          tabIndex={-1}
          aria-haspopup="menu"
          aria-label={t("Session menu")}
        >
          <Ellipsis aria-hidden />
        </button>
      </div>
    </div>
  );
});
