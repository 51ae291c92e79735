// The address: `#/WORKSPACE/VIEW/SESSION?q=…&filter=…&message=…`, or `#/WORKSPACE/settings/SECTION`.
// A session of another workspace, as a search finds them, is written `ITS-WORKSPACE/SESSION`.
import { create } from "zustand";

export const INBOX = "inbox";
export const SETTINGS = "settings";

export interface Route {
  /** Empty until the daemon has said which is the current one. */
  workspace: string;
  view: string;
  query: string;
  /** Items of the query language. */
  filters: string[];
  /** As `workspace/id`. */
  session?: string;
  message?: string;
  /** The words to light up in that message. They are not part of the address. */
  match?: string;
  section?: string;
  /** An editor's open folders, whose sessions are listed first. */
  project?: string[];
}

const NOTHING_OPEN = { session: undefined, message: undefined, section: undefined };
const TYPING_MS = 300;

function decoded(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

function current(): Route {
  const [path = "", search] = location.hash.slice(1).split(/\?(.*)/);
  const [workspace = "", view = INBOX, ...rest] = path.split("/").filter(Boolean).map(decoded);
  const params = new URLSearchParams(search);
  const route = { workspace, view, query: params.get("q") ?? "", filters: params.getAll("filter") };
  if (view === SETTINGS) return { ...route, section: rest[0] };
  const session = rest.length ? [workspace, ...rest].slice(-2).join("/") : undefined;
  return { ...route, session, message: params.get("message") ?? undefined };
}

export function addressOf({
  workspace,
  view,
  query,
  filters,
  session,
  message,
  section,
}: Route): string {
  const open = session?.split("/") ?? (section ? [section] : []);
  if (session && open[0] === workspace) open.shift();
  const path = [workspace, view, ...open].map(encodeURIComponent).join("/").replaceAll("%3A", ":");
  const params = new URLSearchParams(filters.map((each) => ["filter", each]));
  if (query) params.set("q", query);
  if (message) params.set("message", message);
  return `#/${path}${params.size ? `?${params}` : ""}`;
}

export const useRoute = create<Route>(current);

let typing: ReturnType<typeof setTimeout> | undefined;

addEventListener("popstate", () => {
  clearTimeout(typing);
  useRoute.setState(current(), true);
});

let diverted: ((changes: Partial<Route>) => void) | undefined;

/** An editor has no address, and shows a session in another pane, so it takes the changes itself. */
export function divertRoutes(take: typeof diverted): void {
  diverted = take;
}

export function go(changes: Partial<Route>, how: "push" | "replace" | "typing" = "push"): void {
  if (diverted) return void diverted(changes);
  clearTimeout(typing);
  const before = addressOf(useRoute.getState());
  useRoute.setState(changes);
  const address = addressOf(useRoute.getState());
  // Safari refuses more than a few changes of the address a second.
  if (how === "typing") typing = setTimeout(go, TYPING_MS, {}, "replace");
  else if (how === "replace" || address === before) history.replaceState(null, "", address);
  else {
    if (location.hash !== before) history.replaceState(null, "", before);
    history.pushState(null, "", address);
  }
}

export function viewRoute(workspace: string, view = INBOX): Route {
  return { workspace, view, query: "", filters: [], ...NOTHING_OPEN };
}

export function openSettings(section?: string): void {
  go({ ...viewRoute(useRoute.getState().workspace, SETTINGS), section });
}

/** In its own workspace's inbox, unless that workspace's sessions are listed already. */
export function openSession(session: string): void {
  const { workspace, view } = useRoute.getState();
  const [home = workspace] = session.split("/");
  const list = home === workspace && view !== SETTINGS ? {} : viewRoute(home);
  go({ ...list, session, message: undefined });
}

export function closeSession(how?: "replace"): void {
  go(NOTHING_OPEN, how);
}
