// The view's one connection, and the hooks that read from it.
import { useCallback, useEffect, useRef, useState, useSyncExternalStore } from "react";
import {
  Client,
  type ConnectionState,
  type DaemonEvent,
  Disconnected,
  type Method,
  type Params,
  type Result,
} from "./client";

export * from "./client";
export type * from "./schema";

export const daemon = new Client();
export const call = daemon.call;

export function useConnection(): { state: ConnectionState; failure?: Error } {
  const state = useSyncExternalStore(daemon.onState, () => daemon.state);
  return { state, failure: useSyncExternalStore(daemon.onState, () => daemon.failure) };
}

/** The listener may be a new function on each render. */
export function useEvents(listener: (event: DaemonEvent) => void): void {
  const latest = useRef(listener);
  latest.current = listener;
  useEffect(() => daemon.onEvent((event) => latest.current(event)), []);
}

export interface Query<T> {
  /** It stays during a reload, while disconnected, and until new params have their answer. */
  data?: T;
  error?: Error;
  /** The current params have no answer yet. */
  isLoading: boolean;
  reload(): void;
}

type Answer<T> = { key: string; data?: T; error?: Error };

const RELOAD_GAP_MS = 50;

let ahead: Map<string, unknown> | undefined = new Map();

export function forgetAhead(): void {
  ahead = undefined;
}

daemon.onEvent(forgetAhead);
daemon.onState(() => daemon.state === "disconnected" && forgetAhead());

/** Asks before the first drawing. `useQuery` starts with the answer, unless an event has come. */
export async function askAhead<M extends Method>(method: M, params: Params<M>): Promise<void> {
  const data = await call(method, params);
  ahead?.set(method + JSON.stringify(params), data);
}

/**
 * A call's result, read again after a reconnection and on the events that `reloadOn` picks.
 * A burst of events makes one more call. With `null` for params it calls nothing.
 */
export function useQuery<M extends Method>(
  method: M,
  params: Params<M> | null,
  reloadOn: readonly DaemonEvent["type"][] | ((event: DaemonEvent) => boolean) = [],
): Query<Result<M>> {
  const key = params && JSON.stringify(params);
  const [answer, setAnswer] = useState((): Answer<Result<M>> | undefined => {
    const data = ahead?.get(method + key) as Result<M> | undefined;
    return key && data ? { key, data } : undefined;
  });
  const loader = useRef(() => {});

  useEffect(() => {
    if (key === null) return;
    let [isCurrent, isBusy, isStale] = [true, false, false];
    async function load(key: string) {
      isStale = true;
      if (isBusy) return;
      isBusy = true;
      while (isCurrent && isStale) {
        isStale = false;
        try {
          const data = await call(method, JSON.parse(key));
          if (isCurrent) setAnswer({ key, data });
        } catch (error) {
          if (isCurrent && !(error instanceof Disconnected))
            setAnswer({ key, error: error as Error });
        }
        if (isStale) await new Promise((resolve) => setTimeout(resolve, RELOAD_GAP_MS));
      }
      isBusy = false;
    }
    loader.current = () => void load(key);
    const stop = daemon.onState(() => daemon.state === "connected" && load(key));
    const isAnswered = answer?.key === key && ahead?.has(method + key);
    if (daemon.state === "connected" && !isAnswered) load(key);
    return () => {
      isCurrent = false;
      stop();
    };
  }, [method, key]);

  useEvents((event) => {
    if (typeof reloadOn === "function" ? reloadOn(event) : reloadOn.includes(event.type))
      loader.current();
  });

  const reload = useCallback(() => loader.current(), []);
  if (key === null) return { isLoading: false, reload };
  const isLoading = answer?.key !== key;
  return { data: answer?.data, error: isLoading ? undefined : answer?.error, isLoading, reload };
}
