// The sessions of a view or a search. They are read as far as they are looked at, and kept current.
import { create } from "zustand";
import {
  call,
  type DaemonEvent,
  Disconnected,
  daemon,
  type Hit,
  reference,
  type Session,
} from "../rpc";
import { useRoute } from "./route";
import { quoted } from "./words";

export interface Source {
  workspace: string;
  /** The view's query and the filters. */
  scope: string;
  /** With it, every workspace is searched. */
  typed: string;
  /** The folders whose sessions come first. */
  project?: string[];
}

export interface Row {
  key: string;
  session: Session;
  hit?: Hit;
  /** Only where the source has a project. */
  isInProject?: boolean;
}

export interface Listing {
  /** What the rows are of. They stay on screen until those of a new source have come. */
  source?: Source;
  rows: Row[];
  /** A search does not count its hits. */
  total?: number;
  cursor?: string | null;
  isPartial?: boolean;
  error?: Error;
}

const PAGE = { sessions: 32, hits: 24, largest: 1000 };
const SHORTEST_REST_MS = 100;

export const useListing = create<Listing>(() => ({ rows: [] }));

let source: Source | undefined;
let wanted = 0;
let isStale = false;
let isReading = false;
let isResting = false;
let hasChanged = false;

async function readPage(
  { workspace, scope, typed }: Source,
  limit: number,
  cursor?: string | null,
) {
  if (!typed) {
    const page = await call("session.list", { workspace, query: scope, limit, cursor });
    return {
      ...page,
      rows: page.sessions.map((session): Row => ({ key: reference(session), session })),
    };
  }
  const query = `${scope} ${typed}`;
  const page = await call("session.search", {
    query,
    limit,
    cursor,
    closeMatches: true,
    asYouType: true,
  });
  const rows = page.hits.map(
    (hit): Row => ({ key: reference(hit.session), session: hit.session, hit }),
  );
  return { ...page, rows, total: undefined };
}

/** Two lists, one after the other. Its cursor holds one of theirs, and says which. */
async function readProjectFirst(of: Source, limit: number, cursor?: string | null) {
  const folders = (of.project ?? []).map((each) => quoted("dir", each));
  const [isInProject, within]: [boolean, string | null] = JSON.parse(cursor ?? "[true, null]");
  const scope = [of.scope, ...folders.map((each) => (isInProject ? each : `-${each}`))].join(" ");
  const [page, all] = await Promise.all([
    readPage({ ...of, scope }, limit, within),
    readPage(of, 1),
  ]);
  const next = page.nextCursor ? [isInProject, page.nextCursor] : isInProject && [false, null];
  const rows = page.rows.map((row) => ({ ...row, isInProject }));
  return { ...page, rows, total: all.total, nextCursor: next ? JSON.stringify(next) : null };
}

async function readOn(of: Source, listing: Listing, count: number): Promise<Listing> {
  const rows = new Map(listing.rows.map((row) => [row.key, row]));
  const least = of.typed ? PAGE.hits : PAGE.sessions;
  const isInTwo = !of.typed && of.project?.length;
  let { cursor } = listing;
  for (;;) {
    const page = await (isInTwo ? readProjectFirst : readPage)(
      of,
      Math.min(Math.max(count - rows.size, least), PAGE.largest),
      cursor,
    );
    for (const row of page.rows) rows.set(row.key, row);
    cursor = page.nextCursor;
    if (!cursor || rows.size >= Math.max(count, isInTwo ? least : 0) || of !== source) {
      return {
        source: of,
        rows: [...rows.values()],
        total: page.total,
        cursor,
        isPartial: page.partial,
      };
    }
  }
}

/** Opening a session can take it out of its view, as with "Unread". Its row stays while it is open. */
async function keepingOpen(shown: Listing, next: Listing): Promise<Listing> {
  const key = useRoute.getState().session;
  const index = shown.rows.findIndex((row) => row.key === key);
  const old = shown.rows[index];
  const isBeyond = next.cursor && index >= next.rows.length;
  if (!old || shown.source !== next.source || isBeyond || next.rows.some((row) => row.key === key))
    return next;
  const session = await call("session.get", { sessionId: old.key }).catch(() => undefined);
  if (session?.isArchived !== old.session.isArchived) return next;
  return { ...next, rows: next.rows.toSpliced(index, 0, { ...old, session }) };
}

/** One read at a time, so that answers cannot overtake each other. */
async function read(): Promise<void> {
  if (isReading) return;
  isReading = true;
  while (source && daemon.state === "connected") {
    const [of, shown] = [source, useListing.getState()];
    const isAfresh = isStale || shown.source !== of;
    if (!isAfresh && !(shown.cursor && shown.rows.length < wanted)) break;
    isStale = false;
    const next = await readOn(of, isAfresh ? { rows: [] } : shown, wanted)
      .then((next) => keepingOpen(shown, next))
      .catch((error): Listing | undefined =>
        error instanceof Disconnected ? undefined : { source: of, rows: [], error },
      );
    if (next && of === source) useListing.setState(next, true);
    if (next?.isPartial) refresh();
  }
  isReading = false;
}

/** A burst of changes makes one more read, and a long list is read less often. */
export function refresh(): void {
  hasChanged = isResting;
  if (isResting) return;
  isResting = isStale = true;
  read();
  setTimeout(
    () => {
      isResting = false;
      if (hasChanged) refresh();
    },
    SHORTEST_REST_MS + wanted / 2,
  );
}

export function list(next: Source | undefined): Promise<void> {
  // It may have been asked for ahead.
  if (JSON.stringify(next) !== JSON.stringify(source)) [source, wanted] = [next, 0];
  return read();
}

export function want(count: number, of: Source | undefined): void {
  if (of !== source) return;
  wanted = count;
  read();
}

/** Every exact match, loaded or not. It is empty if the list has moved on meanwhile. */
export async function allListed(): Promise<Session[]> {
  const of = source;
  const rows = of ? (await readOn(of, { rows: [] }, Number.POSITIVE_INFINITY)).rows : [];
  return of === source ? selectable(rows) : [];
}

/** People delete what they select, so a close match is never among it. */
export function selectable(rows: Row[]): Session[] {
  return rows.filter((row) => !row.hit?.isClose).map((row) => row.session);
}

export function isAboutSessions(event: DaemonEvent): boolean {
  return /^(session|workspace)\./.test(event.type);
}

useRoute.subscribe(
  (route, before) => before.session && route.session !== before.session && refresh(),
);
daemon.onState(() => {
  isStale = true;
  read();
});
daemon.onEvent((event) => {
  const concernsUs = source?.typed || event.workspace === source?.workspace;
  if (concernsUs && isAboutSessions(event)) refresh();
});
