import { useVirtualizer } from "@tanstack/react-virtual";
import { ArrowDown, MessageSquare } from "lucide-react";
import { useCallback, useEffect, useLayoutEffect, useMemo, useRef, useState } from "react";
import { t } from "../i18n";
import type { ShownMessage } from "../rpc";
import { Button, classes, Empty, Spinner, useLater } from "../ui";
import { markMatches } from "./FindBar";
import { Message, Reasoning } from "./Message";
import { FoundContext } from "./parts";
import { Steps } from "./Steps";
import { useSession, useThread, useThreadState } from "./thread";

const PREFETCH_ROWS = 10;
const NEAR_END_PX = 24;

/** One message, or a run of tool calls, or with none, what the running turn is doing. */
interface Row {
  key: string;
  messages: ShownMessage[];
}

const isStep = (message?: ShownMessage) => message?.type === "tool";

function rowsOf(messages: ShownMessage[], isWorking: boolean): Row[] {
  const rows: Row[] = [];
  for (const message of messages) {
    const last = rows.at(-1)?.messages;
    if (isStep(message) && isStep(last?.[0])) last?.push(message);
    else rows.push({ key: message.id, messages: [message] });
  }
  const end = rows.findLastIndex((row) => !row.messages[0]?.isQueued);
  const last = rows[end]?.messages.at(-1);
  const isShown = last?.isStreaming || ["pending", "executing"].includes(last?.toolStatus ?? "");
  if (isWorking && !isShown) rows.splice(end + 1, 0, { key: `after ${last?.id}`, messages: [] });
  return rows;
}

function estimate({ messages: [first] }: Row): number {
  return first && !isStep(first) ? 70 + Math.min(first.content.length / 3, 1200) : 44;
}

export function Transcript() {
  const thread = useThread();
  const { messages, nextCursor, newerCursor } = useThreadState((state) => state.past ?? state.tail);
  const isPast = useThreadState((state) => !!state.past);
  const target = useThreadState((state) => state.target);
  const isRunning = useSession().activity === "running";
  const rows = useMemo(() => rowsOf(messages, isRunning && !isPast), [messages, isRunning, isPast]);
  const scroller = useRef<HTMLElement>(null);
  const [isPinned, pin] = useStayAtEnd(scroller, !isPast);

  const virtualizer = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    getItemKey: useCallback((index: number) => rows[index]?.key ?? index, [rows]),
    estimateSize: (index) => estimate(rows[index] as Row),
    initialOffset: () => rows.reduce((sum, row) => sum + estimate(row), 0),
    anchorTo: "end",
    overscan: useLater() ? 2 : 0,
    paddingStart: 20,
    paddingEnd: 20,
  });
  const items = virtualizer.getVirtualItems();
  const { startIndex, endIndex } = virtualizer.range ?? {};

  useEffect(() => {
    thread.reading = isPinned ? undefined : rows[startIndex ?? 0]?.messages[0]?.id;
    if (startIndex === undefined || endIndex === undefined) return;
    if (nextCursor && startIndex < PREFETCH_ROWS) thread.loadMore("nextCursor");
    if (newerCursor && endIndex > rows.length - PREFETCH_ROWS) thread.loadMore("newerCursor");
  }, [thread, rows, isPinned, startIndex, endIndex, nextCursor, newerCursor]);

  const isTarget = (row: Row) => row.messages.some((each) => each.id === target?.messageId);
  useLayoutEffect(() => {
    if (!target) return;
    const index = rows.findIndex(isTarget);
    pin(index < 0);
    if (index < 0) return virtualizer.cancelScroll();
    function reveal() {
      const element = scroller.current;
      markMatches(element?.querySelector(".found"), target?.text);
      if (element && !isPast && distanceToEnd(element) <= 2) pin(true);
    }
    virtualizer.scrollToIndex(index, { align: "start", onSettled: reveal });
    return () => markMatches();
  }, [target]);

  return (
    <div className="talk-transcript">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: keys can scroll only what has the focus. */}
      <section ref={scroller} className="talk-scroller" aria-label={t("Messages")} tabIndex={0}>
        <div style={{ height: virtualizer.getTotalSize() }}>
          {items.map(({ key, index, start }) => {
            const row = rows[index] as Row;
            const [first] = row.messages;
            const foundId = isTarget(row) ? target?.messageId : undefined;
            return (
              <div
                key={key}
                ref={virtualizer.measureElement}
                data-index={index}
                className={classes("talk-row", foundId && "found")}
                style={{ top: start }}
              >
                {!first ? (
                  <Working />
                ) : isStep(first) ? (
                  <Steps calls={row.messages} foundId={foundId} />
                ) : (
                  <FoundContext value={!!foundId}>
                    <Message
                      message={first}
                      isLast={index === rows.length - 1 && !isPast}
                      leadsToSteps={isStep(rows[index + 1]?.messages[0])}
                    />
                  </FoundContext>
                )}
              </div>
            );
          })}
        </div>
      </section>
      {rows.length === 0 && (
        <Empty
          icon={MessageSquare}
          title={t("What shall we work on?")}
          text={t(
            "Write below, drop in a file or paste a screenshot. @ names a file, and / a command or skill.",
          )}
        />
      )}
      {!isPinned && (
        <Button small className="talk-latest" icon={ArrowDown} onPress={() => thread.jumpToEnd()}>
          {t("Latest")}
        </Button>
      )}
    </div>
  );
}

const distanceToEnd = (element: HTMLElement) =>
  element.scrollHeight - element.clientHeight - element.scrollTop;

/** Keeps the end in view as it grows, until the user scrolls up by however little. */
function useStayAtEnd(scroller: { current: HTMLElement | null }, hasEnd: boolean) {
  const [isPinned, setPinned] = useState(true);
  const now = useRef({ isPinned, hasEnd, top: 0 }).current;
  now.hasEnd = hasEnd;

  const pin = useCallback(
    (isPinned: boolean) => {
      const element = scroller.current as HTMLElement;
      now.isPinned = isPinned;
      setPinned(isPinned);
      if (isPinned) element.scrollTop = element.scrollHeight;
      now.top = element.scrollTop;
    },
    [scroller, now],
  );

  useLayoutEffect(() => {
    const element = scroller.current as HTMLElement;
    function onScroll() {
      const top = element.scrollTop;
      const below = distanceToEnd(element);
      if (top < now.top && below > 2) pin(false);
      else if (!now.isPinned && now.hasEnd && top > now.top && below < NEAR_END_PX) pin(true);
      else now.top = top;
    }
    const observer = new ResizeObserver(() => now.isPinned && pin(true));
    observer.observe(element);
    element.addEventListener("scroll", onScroll);
    return () => {
      observer.disconnect();
      element.removeEventListener("scroll", onScroll);
    };
  }, [scroller, now, pin]);

  useLayoutEffect(() => {
    const element = scroller.current as HTMLElement;

    // The user may have scrolled up already, with the event still to come.
    if (now.isPinned && (element.scrollTop >= now.top || distanceToEnd(element) <= 2)) pin(true);
  });

  return [isPinned, pin] as const;
}

function Working() {
  const reasoning = useThreadState((state) => state.reasoning);
  const notice = useThreadState((state) => state.notice);
  if (reasoning) return <Reasoning id="live" text={reasoning} isLive />;
  return (
    <p className="talk-working" role="status">
      <Spinner />
      {notice?.cause || t("Working…")}
    </p>
  );
}
