// biome-ignore-all lint/a11y/useSemanticElements: a table's rows cannot be placed freely
// biome-ignore-all lint/a11y/useFocusableInteractive: the list keeps the focus, and names its row
import { useVirtualizer } from "@tanstack/react-virtual";
import { SquareCheck } from "lucide-react";
import {
  type KeyboardEvent,
  type MouseEvent,
  useCallback,
  useEffect,
  useMemo,
  useRef,
  useState,
} from "react";

import { t } from "../i18n";
import { sessionOf, useEvents, useQuery, type Workspace } from "../rpc";
import {
  classes,
  MenuItem,
  MenuSeparator,
  type Point,
  toastError,
  useLater,
  useMinute,
} from "../ui";
import { writeIn } from "./focus";
import { grouped, type Line } from "./grouping";
import { allListed, type Row, selectable, useListing, want } from "./listing";
import { actOnKey, showMenu } from "./menus";
import type { Organising } from "./organising";
import { go, useRoute } from "./route";
import { heightOf, SessionRow } from "./SessionRow";
import { select, selection, toggle, useSelection } from "./selection";

const HEADING_HEIGHT = 30;
const READ_AHEAD = 8;
const STEPS: Record<string, number | undefined> = {
  arrowdown: 1,
  j: 1,
  arrowup: -1,
  k: -1,
  pagedown: 10,
  pageup: -10,
  home: -Infinity,
  end: Infinity,
};

const isRow = (line: Line | undefined): line is Row => typeof line === "object";

export function openRow({ key, hit }: Row): void {
  const match = hit?.matches[0] && [...hit.snippet].slice(...hit.matches[0]).join("");
  select([]);
  go({ session: key, message: hit?.messageId ?? undefined, match });
}

export function selectAll(): void {
  allListed().then(select, toastError);
}

function useDrafts(): Set<string> {
  const { data } = useQuery("draft.list", {});
  const listed = useMemo(() => new Set(data?.sessionIds), [data]);
  const [drafts, setDrafts] = useState(listed);
  useEffect(() => setDrafts(listed), [listed]);
  useEvents((event) => {
    if (event.type !== "draft.updated") return;
    const key = sessionOf(event);
    setDrafts((drafts) => {
      if (drafts.has(key) === Boolean(event.text.trim())) return drafts;
      return new Set(
        drafts.has(key) ? [...drafts].filter((each) => each !== key) : [...drafts, key],
      );
    });
  });
  return drafts;
}

/** The row that keys act on. When its session leaves the list, the next one takes its place. */
function useCursor(rows: Row[]) {
  const open = useRoute((route) => route.session);
  const [key, setKey] = useState(open);
  useEffect(() => void (open && setKey(open)), [open]);
  const last = useRef(0);
  const found = rows.findIndex((row) => row.key === key);
  last.current = found < 0 ? Math.max(Math.min(last.current, rows.length - 1), 0) : found;
  const reset = useCallback(() => {
    last.current = 0;
    setKey(undefined);
  }, []);
  return { position: last.current, setKey, reset };
}

export function SessionList({
  workspaces,
  organising,
}: {
  workspaces: Workspace[];
  organising: Organising;
}) {
  const { source, rows, total = 0, cursor: more } = useListing();
  const workspace = source?.workspace ?? "";
  const open = useRoute((route) => route.session);
  const { selected } = useSelection();
  const drafts = useDrafts();
  useMinute();
  const midnight = new Date().setHours(0, 0, 0, 0);
  const lines = useMemo(() => grouped(rows, new Date(midnight)), [rows, midnight]);
  const { position, setKey, reset } = useCursor(rows);
  const cursor = rows[position];
  const [hasMenu, setHasMenu] = useState(false);
  const anchor = useRef<string>(undefined);

  const scroller = useRef<HTMLDivElement>(null);
  const isDrawn = useLater();
  const unloaded = isDrawn ? Math.max(total - rows.length, 0) : 0;
  const virtual = useVirtualizer({
    // Rows that are not read yet have their room, so the scroll bar stands for the whole list.
    count: lines.length + unloaded,
    // Measuring it would draw the rows again before they have been seen.
    getScrollElement: () => (isDrawn ? scroller.current : null),
    getItemKey: useCallback(
      (index: number) => (isRow(lines[index]) ? lines[index].key : index),
      [lines],
    ),
    estimateSize(index) {
      const line = lines[index];
      return typeof line === "string" ? HEADING_HEIGHT : heightOf(line, workspace);
    },
    // So that the rows are in the first drawing, and are laid out once.
    initialRect: { width: 0, height: innerHeight },
    overscan: 2,
    scrollPaddingStart: HEADING_HEIGHT,
  });
  const items = virtual.getVirtualItems();

  const shownSource = useRef(source);
  useEffect(() => {
    if (shownSource.current && shownSource.current !== source) {
      scroller.current?.scrollTo({ top: 0 });
      anchor.current = undefined;
      reset();
    }
    shownSource.current = source;
  }, [source, reset]);

  // The last row has to be read before the cursor can go there.
  const [seeksEnd, setSeeksEnd] = useState(false);
  useEffect(() => {
    if (!seeksEnd || more) return;
    setSeeksEnd(false);
    setKey(rows.at(-1)?.key);
    virtual.scrollToIndex(lines.length - 1);
  }, [seeksEnd, more, rows, lines, setKey, virtual]);

  const depth = seeksEnd ? Infinity : Math.max(items.at(-1)?.index ?? 0, position);
  useEffect(() => want(depth + READ_AHEAD, source), [depth, source]);

  function selectRange(to: Row) {
    if (!selected.size || !rows.some((row) => row.key === anchor.current))
      anchor.current = cursor?.key;
    const ends = [rows.findIndex((row) => row.key === anchor.current), rows.indexOf(to)];
    select(selectable(rows.slice(Math.min(...ends), Math.max(...ends) + 1)));
  }

  function tick(row: Row) {
    anchor.current = row.key;
    if (!row.hit?.isClose) toggle(row.session);
  }

  function menuOf(row: Row, at: Point) {
    if (selected.has(row.key)) return showMenu(selection(), at);
    const selecting = !row.hit?.isClose && (
      <>
        <MenuItem icon={SquareCheck} onAction={() => tick(row)}>
          {t("Select")}
        </MenuItem>
        <MenuSeparator />
      </>
    );
    setHasMenu(true);
    showMenu([row.session], at, selecting).then(() => setHasMenu(false));
  }

  function onPointer(event: MouseEvent) {
    const target = event.target as Element;
    const row = lines[Number(target.closest<HTMLElement>("[data-index]")?.dataset.index)];
    if (event.type === "contextmenu") event.preventDefault();
    if (!isRow(row)) return;
    const part = target.closest<HTMLElement>("[data-part]");
    const isTouch = (event.nativeEvent as PointerEvent).pointerType === "touch";
    scroller.current?.focus({ preventScroll: true });
    if (event.type === "contextmenu") menuOf(row, { x: event.clientX, y: event.clientY });
    else if (part?.dataset.part === "menu") menuOf(row, below(part));
    else if (event.shiftKey) selectRange(row);
    else if (event.ctrlKey || event.metaKey || part || (isTouch && selected.size)) tick(row);
    else writeIn(() => openRow(row));
    setKey(row.key);
  }

  function onKey(event: KeyboardEvent) {
    if (!cursor || event.altKey) return;
    const key = event.key.toLowerCase();
    const step = STEPS[key];
    const at = below(scroller.current?.querySelector(".cursor .row-title") ?? event.currentTarget);
    if (event.ctrlKey || event.metaKey) {
      if (key !== "a") return;
      selectAll();
    } else if (step) {
      const next = rows[Math.max(Math.min(position + step, rows.length - 1), 0)] as Row;
      if (event.shiftKey) selectRange(next);
      setKey(next.key);
      setSeeksEnd(key === "end" && !event.shiftKey);
      virtual.scrollToIndex(lines.indexOf(next));
    } else if (key === "enter") writeIn(() => openRow(cursor));
    else if (key === " ") tick(cursor);
    else if (key === "m" || key === "contextmenu" || (key === "f10" && event.shiftKey))
      menuOf(cursor, at);
    else if (
      event.repeat ||
      !actOnKey(key === "delete" ? "d" : key, selected.size ? selection() : [cursor.session], at)
    )
      return;
    event.preventDefault();
  }

  const cursorLine = items.find((item) => lines[item.index] === cursor)?.index;
  return (
    <div
      ref={scroller}
      role="grid"
      className={classes("sessions", selected.size > 0 && "selecting", hasMenu && "has-menu")}
      tabIndex={0}
      aria-label={t("Sessions")}
      aria-multiselectable
      aria-rowcount={virtual.options.count}
      aria-activedescendant={cursorLine === undefined ? undefined : `row-${cursorLine}`}
      onClick={onPointer}
      onContextMenu={onPointer}
      onKeyDown={onKey}
    >
      <div role="rowgroup" style={{ height: virtual.getTotalSize() }}>
        {items.map(({ index, key, start, size }) => {
          const line = lines[index];
          if (!isRow(line)) {
            return (
              <div
                key={key}
                role="row"
                aria-rowindex={index + 1}
                className={line ? "heading" : "unloaded"}
                style={{ top: start, height: size }}
              >
                <div role="gridcell">
                  {line ?? <span className="visually-hidden">{t("Loading…")}</span>}
                </div>
              </div>
            );
          }
          const home = line.session.workspace;
          return (
            <SessionRow
              key={key}
              row={line}
              id={`row-${index}`}
              index={index}
              top={start}
              workspace={workspace}
              elsewhere={
                home === workspace
                  ? undefined
                  : (workspaces.find((each) => each.slug === home)?.name ?? home)
              }
              organising={organising}
              hasDraft={drafts.has(line.key)}
              isOpen={line.key === open}
              isCursor={line === cursor}
              isSelected={selected.has(line.key)}
            />
          );
        })}
      </div>
    </div>
  );
}

function below(element: Element): Point {
  const { left, bottom } = element.getBoundingClientRect();
  return { x: left, y: Math.min(bottom, innerHeight - 1) };
}
