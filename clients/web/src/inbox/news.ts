// Telling of turns that end or wait out of view, in any workspace.
import { useEffect } from "react";
import { t } from "../i18n";
import { call, type Session, sessionOf, useEvents, useQuery } from "../rpc";
import { toast } from "../ui";
import { update } from "./actions/update";
import { host } from "./host";
import icon from "./icon.svg";
import { isAboutSessions } from "./listing";
import { usePreferences } from "./preferences";
import { useRoute } from "./route";
import { subjectOf } from "./words";

const NEWS = { query: "is:unread,waiting", limit: 1 };

/** Some phones' browsers have none. */
export function notificationPermission(): NotificationPermission {
  return "Notification" in window ? Notification.permission : "denied";
}

export async function allowNotifications(): Promise<void> {
  const isAllowed =
    "Notification" in window && (await Notification.requestPermission()) === "granted";
  usePreferences.setState({ isMuted: !isAllowed });
  if (!isAllowed)
    toast(t("The browser blocks notifications. Allow them in its settings for this page."), {
      tone: "warning",
    });
}

async function announce(sessionId: string, state: "waiting" | "completed" | "failed") {
  const isLooking = document.hasFocus();
  if (isLooking && sessionId === useRoute.getState().session) return;
  const found = await call("session.get", { sessionId });
  const session = subjectOf([found]);
  const [text, tone] = (
    {
      waiting: [t("{session} needs your approval.", { session }), "warning"],
      completed: [t("{session} has finished.", { session }), "success"],
      failed: [t("{session} failed.", { session }), "danger"],
    } as const
  )[state];
  const open = () => host.openSession(sessionId);
  if (!isLooking && notificationPermission() === "granted" && !usePreferences.getState().isMuted) {
    // With the tag, several tabs make one notification.
    const notification = new Notification("Zero Works", { body: text, tag: sessionId, icon });
    notification.onclick = () => {
      window.focus();
      notification.close();
      open();
    };
  } else if (sessionId !== useRoute.getState().session) {
    toast(text, { tone, action: { label: t("Open"), run: open } });
  }
}

/** The tab's title counts the sessions that are unread or wait. */
export function useNews(title: string | undefined): void {
  const count = useQuery("session.list", NEWS, isAboutSessions).data?.total;
  useEffect(() => {
    document.title = `${count ? `(${count}) ` : ""}${title ? `${title} · ` : ""}Zero Works`;
  }, [count, title]);

  useEvents((event) => {
    const sessionId = sessionOf(event);
    const state =
      event.type === "approval.requested"
        ? "waiting"
        : event.type === "turn.ended" && event.outcome;
    // It fails only if the session or the daemon has gone, and then there is nothing to tell.
    if (state && state !== "cancelled") announce(sessionId, state).catch(() => {});
  });
}

/** The open session is read for as long as its tab is in sight. */
export function useReading(session: Session | undefined): void {
  const unread = session?.hasUnread ? session : undefined;
  useEffect(() => {
    if (!unread) return;
    // If it fails, the mark stays, which says all there is to say.
    const read = () =>
      void (document.hidden || update([unread], { hasUnread: false }).catch(() => {}));
    read();
    document.addEventListener("visibilitychange", read);
    return () => document.removeEventListener("visibilitychange", read);
  }, [unread]);
}
