// The sidebar, the list and what is open: side by side, or one at a time where there is less room.
import { Bell, MessagesSquare, PanelLeft, SquarePen } from "lucide-react";
import { useEffect, useMemo, useState, useSyncExternalStore } from "react";
import { Dialog, Modal, ModalOverlay } from "react-aria-components";
import { t } from "../i18n";
import { reference, sessionOf, useEvents, useQuery, type Workspace } from "../rpc";
import { Button, classes, Empty, Failure, FileDrop, IconButton, Later } from "../ui";
import { BatchPanel } from "./BatchPanel";
import { Boundary, onNeed } from "./Boundary";
import { ListPane } from "./ListPane";
import { isAboutSessions, useListing } from "./listing";
import { startSession, useTidying } from "./newSession";
import { allowNotifications, notificationPermission, useNews, useReading } from "./news";
import { useOrganising } from "./organising";
import { usePreferences } from "./preferences";
import { closeSession, openSettings, SETTINGS, useRoute } from "./route";
import { BackButton, SessionHeader } from "./SessionHeader";
import { useShortcuts } from "./Shortcuts";
import { Sidebar } from "./Sidebar";
import { useSelection } from "./selection";
import { titleOf } from "./words";

const Conversation = onNeed(() => import("../conversation"));
const Settings = onNeed(() => import("../settings"));

const ROOM_FOR_SIDEBAR = matchMedia("(min-width: 1080px)");
const PRELOAD_MS = 200;

function onRoomChange(listener: () => void) {
  ROOM_FOR_SIDEBAR.addEventListener("change", listener);
  return () => ROOM_FOR_SIDEBAR.removeEventListener("change", listener);
}

export function Inbox({
  workspace,
  workspaces,
}: {
  workspace: Workspace;
  workspaces: Workspace[];
}) {
  const view = useRoute((route) => route.view);
  const sessionId = useRoute((route) => route.session);
  const messageId = useRoute((route) => route.message);
  const matchText = useRoute((route) => route.match);
  const section = useRoute((route) => route.section);
  const counted = useQuery("view.list", { workspace: workspace.slug }, isAboutSessions);
  const views = counted.isLoading ? undefined : counted.data?.views;
  const organising = useOrganising(workspace.slug);
  const isSelecting = useSelection(({ selected }) => selected.size > 0);

  const open = useQuery(
    "session.get",
    sessionId ? { sessionId } : null,
    (event) => sessionOf(event) === sessionId && isAboutSessions(event),
  );
  const listed = useListing(({ rows }) => rows.find((row) => row.key === sessionId)?.session);
  const session = open.isLoading ? listed : open.data;
  useEvents(
    (event) =>
      event.type === "session.deleted" && sessionOf(event) === sessionId && closeSession("replace"),
  );

  const viewTitle =
    view === SETTINGS ? t("Settings") : views?.find((each) => each.id === view)?.title;
  useNews(session ? titleOf(session) : viewTitle);
  useTidying(session ? reference(session) : sessionId);
  useReading(isSelecting || open.isLoading ? undefined : session);
  useShortcuts();

  // Once the list shows, so that the first session opens at once. A failure shows when one is opened.
  const isListed = useListing(({ source }) => Boolean(source));
  useEffect(
    () => void (isListed && setTimeout(() => Conversation.preload().catch(() => {}), PRELOAD_MS)),
    [isListed],
  );

  const hasRoom = useSyncExternalStore(onRoomChange, () => ROOM_FOR_SIDEBAR.matches);
  const [isDrawerOpen, setDrawerOpen] = useState(false);
  useEffect(() => useRoute.subscribe(() => setDrawerOpen(false)), []);
  const sidebar = (
    <Sidebar
      workspace={workspace}
      workspaces={workspaces}
      views={counted.data?.views}
      organising={organising}
    />
  );
  const drawer = !hasRoom && (
    <IconButton icon={PanelLeft} label={t("Views")} onPress={() => setDrawerOpen(true)} />
  );

  return (
    <div
      className={classes(
        "inbox",
        (sessionId || view === SETTINGS) && !isSelecting && "reading",
        isSelecting && "batching",
      )}
    >
      {hasRoom ? (
        sidebar
      ) : (
        <ModalOverlay
          className="backdrop"
          isDismissable
          isOpen={isDrawerOpen}
          onOpenChange={setDrawerOpen}
        >
          <Modal className="drawer">
            <Dialog aria-label={t("Views")}>{sidebar}</Dialog>
          </Modal>
        </ModalOverlay>
      )}
      <main>
        <h1 className="visually-hidden">Zero Works</h1>
        {view !== SETTINGS && (
          <ListPane views={views} workspaces={workspaces} organising={organising} drawer={drawer} />
        )}
        <div className="stage">
          <div className="content" inert={isSelecting}>
            <Boundary key={sessionId ?? view}>
              {view === SETTINGS ? (
                <Settings
                  workspace={workspace.slug}
                  section={section}
                  onSection={openSettings}
                  header={drawer}
                />
              ) : !sessionId ? (
                <>
                  <Later>
                    <Welcome />
                  </Later>
                  <FileDrop onDrop={(files) => takeDropped(workspace.slug, files)} />
                </>
              ) : open.error ? (
                <>
                  <div className="bar">
                    <BackButton />
                  </div>
                  <Failure
                    title={t("This session could not be opened")}
                    error={open.error}
                    onRetry={open.reload}
                  />
                </>
              ) : (
                <Conversation
                  sessionId={sessionId}
                  messageId={messageId}
                  matchText={matchText}
                  header={session ? <SessionHeader session={session} /> : <BackButton />}
                />
              )}
            </Boundary>
          </div>
          {isSelecting && <BatchPanel />}
        </div>
      </main>
    </div>
  );
}

/** A zip cannot be attached, so it is meant as an export. */
async function takeDropped(workspace: string, files: File[]) {
  if (!files.every(({ name }) => /\.zip$/i.test(name))) return startSession({ files });
  openSettings("history");
  (await import("../settings/Histories")).importDropped(workspace, files);
}

function Welcome() {
  const preferences = usePreferences();
  // The page waits for the browser's answer, so it is not asked before the list shows.
  const isListed = useListing(({ source }) => Boolean(source));
  const mayOffer = useMemo(
    () => isListed && !preferences.isMuted && notificationPermission() === "default",
    [isListed, preferences],
  );
  return (
    <Empty
      icon={MessagesSquare}
      title={t("What shall we work on?")}
      text={t(
        "Start a session, or drop a file here to begin with it. Turns go on while this page is closed.",
      )}
    >
      <Button icon={SquarePen} onPress={() => startSession()}>
        {t("New session")}
      </Button>
      {mayOffer && (
        <Button variant="quiet" icon={Bell} onPress={allowNotifications}>
          {t("Notify me when a turn ends")}
        </Button>
      )}
    </Empty>
  );
}
