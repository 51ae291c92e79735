// One followed session: its snapshot, the events after it, and the pages of older messages.
import { createContext, useContext, useSyncExternalStore } from "react";
import {
  type Approval,
  type BackgroundCommand,
  call,
  Disconnected,
  daemon,
  type FollowerEvent,
  type Session,
  type ShownMessage,
  type ShownPage,
  type Snapshot,
  sessionOf,
  type TurnNotice,
} from "../rpc";
import { receiveDraft } from "./drafts";
import type { Host } from "./host";

const FIRST_PAGE = 20;
const PAGE = 200;
const LIVE_CHARACTERS = 16_000;

type Stretch = Pick<ShownPage, "messages" | "nextCursor" | "newerCursor">;

export interface ThreadState {
  session?: Session;
  scratch?: string;
  /** The newest messages. Events keep them exact. */
  tail: Stretch;
  /** After a jump: older messages, shown in place of the tail until paging joins the two. */
  past?: Stretch;
  approvals: Approval[];
  /** Of the reply in progress. */
  reasoning: string;
  notice?: TurnNotice;
  /** It stays until the next turn. */
  warning?: TurnNotice;
  background: BackgroundCommand[];
  /** Where to scroll: to a message, or else to the end. Each request is a new object. */
  target?: { messageId?: string; text?: string };
  error?: Error;
  isDeleted?: boolean;
}

export class Thread {
  state: ThreadState = {
    tail: { messages: [], nextCursor: null, newerCursor: null },
    approvals: [],
    reasoning: "",
    background: [],
  };
  /** The message at the top of the view, unless the view is at the end. */
  reading?: string;
  /** What the user has folded or unfolded. It outlasts rows that scroll out of view. */
  readonly folds = new Map<string, boolean>();
  private listeners = new Set<() => void>();
  private frame = 0;
  private isFollowing = false;
  private isPaging = false;
  /** It changes with each jump and snapshot, so that a page asked for earlier is dropped. */
  private view = 0;

  constructor(
    readonly sessionId: string,
    public host: Host,
  ) {}

  /** Follows the session, across reconnections, until the returned function is called. */
  start(): () => void {
    const stops = [
      daemon.onState(this.follow),
      daemon.onEvent((event) => {
        // Until the snapshot, events come in a subscriber's form, and the snapshot covers them.
        if (sessionOf(event) === this.sessionId && this.isFollowing)
          this.apply(event as FollowerEvent);
      }),
    ];
    this.follow();
    return () => {
      for (const stop of stops) stop();
      call("session.unfollow", { sessionId: this.sessionId }).catch(() => {});
    };
  }

  follow = async (): Promise<void> => {
    this.isFollowing = false;
    if (daemon.state !== "connected") return;
    try {
      this.reset(await call("session.follow", { sessionId: this.sessionId, limit: FIRST_PAGE }));
    } catch (error) {
      if (!(error instanceof Disconnected)) this.set({ error: error as Error });
    }
  };

  subscribe = (listener: () => void) => {
    this.listeners.add(listener);
    return () => void this.listeners.delete(listener);
  };

  get shown(): Stretch {
    return this.state.past ?? this.state.tail;
  }

  async jumpTo(messageId: string, text?: string): Promise<void> {
    this.view++;
    const isLoaded = this.shown.messages.some((each) => each.id === messageId);
    if (isLoaded || (await this.loadAround(messageId))) this.set({ target: { messageId, text } });
  }

  jumpToEnd(): void {
    if (this.state.past) this.view++;
    this.set({ past: undefined, target: {} });
  }

  async loadMore(side: "nextCursor" | "newerCursor"): Promise<void> {
    const [cursor, view] = [this.shown[side], this.view];
    if (!cursor || this.isPaging) return;
    this.isPaging = true;
    const page = await this.page({ cursor, limit: PAGE }).catch(() => undefined);
    this.isPaging = false;
    if (!page || view !== this.view) return;
    const { messages } = this.shown;
    const fresh = without(page.messages, messages);
    const longer = {
      ...this.shown,
      [side]: page[side],
      messages: side === "nextCursor" ? [...fresh, ...messages] : [...messages, ...fresh],
    };
    if (this.state.past) this.showPast(longer);
    else this.set({ tail: longer });
  }

  private page(params: { cursor?: string; around?: string; limit: number }) {
    return call("message.page", { sessionId: this.sessionId, ...params });
  }

  private async loadAround(around: string): Promise<boolean> {
    const view = this.view;
    const page = await this.page({ around, limit: 2 * FIRST_PAGE });
    if (view === this.view) this.showPast(page);
    return view === this.view;
  }

  private showPast(past: Stretch): void {
    const { tail } = this.state;
    const older = without(past.messages, tail.messages);
    const first = tail.messages[0]?.id;
    // A queued message shows last, wherever it is stored.
    const isApart = without(past.messages, older).every((each) => each.isQueued);
    if (past.newerCursor && isApart) this.set({ past });
    else if (!past.messages.some((each) => each.id === first)) this.set({ past: undefined });
    else {
      const messages = [...older, ...tail.messages];
      this.set({ past: undefined, tail: { ...tail, messages, nextCursor: past.nextCursor } });
    }
  }

  private reset(snapshot: Snapshot): void {
    const { session, messages, nextCursor, approvals, background, draft, scratch } = snapshot;
    this.isFollowing = true;
    this.view++;
    const { reading } = this;
    // Someone who reads further up keeps what they see, until it has been read again.
    const past = reading ? { ...this.shown, nextCursor: null, newerCursor: null } : undefined;
    const tail = { messages, nextCursor, newerCursor: null };
    const live = { reasoning: "", notice: undefined, background, scratch };
    this.set({ session, tail, past, approvals, error: undefined, isDeleted: false, ...live });
    receiveDraft(this.sessionId, draft, messages);
    if (reading) this.loadAround(reading).catch(() => this.jumpToEnd());
    this.notify();
  }

  private apply(event: FollowerEvent): void {
    const { approvals, background, reasoning, tail, past } = this.state;
    switch (event.type) {
      case "session.reset":
        this.reset(event.snapshot);
        break;
      case "session.created":
      case "session.updated":
        this.set({ session: event.session, isDeleted: false });
        break;
      case "session.deleted":
        this.set({ isDeleted: true });
        break;
      case "message.delta": {
        const reply = tail.messages.findLast((each) => each.id === event.messageId) ?? {
          ...NEW_REPLY,
          id: event.messageId,
          turnId: event.turnId,
          reasoning: reasoning || null,
        };
        const longer = { ...reply, content: reply.content + event.text };
        this.set({ tail: put(tail, longer, event.before), reasoning: "", notice: undefined });
        break;
      }
      case "message.added":
        this.set({ tail: put(tail, event.message, event.before) });
        if (event.message.type !== "user") this.set({ reasoning: "", notice: undefined });
        break;
      case "message.updated": {
        const { message, moved, before } = event;
        const rest = () => ({ ...tail, messages: without(tail.messages, [message]) });
        this.set({
          tail: moved ? put(rest(), message, before) : replaced(tail, message),
          past: past && replaced(past, message),
        });
        break;
      }
      case "reasoning.delta":
        this.set({ reasoning: reasoning + event.text });
        break;
      case "turn.notice":
        this.set(event.kind === "warning" ? { warning: event } : { notice: event });
        break;
      case "turn.started":
        this.set({ reasoning: "", notice: undefined, warning: undefined });
        break;
      case "output.delta": {
        const running = tail.messages.findLast((each) => each.id === event.messageId);
        const toolOutput = ((running?.toolOutput ?? "") + event.text).slice(-LIVE_CHARACTERS);
        if (running) this.set({ tail: replaced(tail, { ...running, toolOutput }) });
        break;
      }
      case "background.updated":
        this.set({ background: [...without(background, [event.command]), event.command] });
        break;
      case "approval.requested":
        this.set({ approvals: [...without(approvals, [event.approval]), event.approval] });
        break;
      case "approval.resolved":
        this.set({ approvals: without(approvals, [{ id: event.approvalId }]) });
        break;
    }
  }

  /** However many events arrive, the view is drawn once a frame. */
  private set(change: Partial<ThreadState>): void {
    this.state = { ...this.state, ...change };
    this.frame ||= requestAnimationFrame(() => this.notify());
  }

  private notify(): void {
    cancelAnimationFrame(this.frame);
    this.frame = 0;
    for (const listener of this.listeners) listener();
  }
}

const NEW_REPLY = {
  type: "assistant",
  content: "",
  isStreaming: true,
  attachments: [],
  changes: [],
} as Partial<ShownMessage> as ShownMessage;

function without<T extends { id: string }>(items: T[], others: { id: string }[]): T[] {
  const ids = new Set(others.map((each) => each.id));
  return items.filter((each) => !ids.has(each.id));
}

function replaced(stretch: Stretch, message: ShownMessage): Stretch {
  const index = stretch.messages.findLastIndex((each) => each.id === message.id);
  return index < 0 ? stretch : { ...stretch, messages: stretch.messages.with(index, message) };
}

/** In place of the message with its id, or else before `before`, or else at the end. */
function put(stretch: Stretch, message: ShownMessage, before: string | null): Stretch {
  const changed = replaced(stretch, message);
  if (changed !== stretch) return changed;
  const { messages } = stretch;
  const index = messages.findLastIndex((each) => each.id === before);
  return {
    ...stretch,
    messages: messages.toSpliced(index < 0 ? messages.length : index, 0, message),
  };
}

export const ThreadContext = createContext<Thread | null>(null);
export const useThread = (): Thread => useContext(ThreadContext) as Thread;

export function useThreadState<T>(select: (state: ThreadState) => T): T {
  const thread = useThread();
  return useSyncExternalStore(thread.subscribe, () => select(thread.state));
}

/** For the parts that are drawn only once there is a snapshot. */
export const useSession = (): Session => useThreadState((state) => state.session as Session);

/** Where relative paths start. */
export const rootOf = ({ session, scratch }: ThreadState) => session?.workingDirectory ?? scratch;

export const isBusy = ({ activity }: Session): boolean =>
  activity === "running" || activity === "waiting";
