import {
  Archive,
  Bell,
  BellRing,
  ChevronDown,
  ChevronsUpDown,
  Flag,
  FolderOpen,
  GitBranchPlus,
  Inbox,
  Keyboard,
  Languages,
  type LucideIcon,
  Mail,
  Monitor,
  Moon,
  Plus,
  Settings,
  SquarePen,
  Sun,
  SunMoon,
} from "lucide-react";
import { memo } from "react";
import { type Language, language, t } from "../i18n";
import { call, type View, type Workspace } from "../rpc";
import {
  Button,
  IconButton,
  Later,
  Menu,
  MenuItem,
  MenuSection,
  MenuSeparator,
  toastError,
} from "../ui";
import { askForWorkspace } from "./actions/newWorkspace";
import { startSession, startSessionInFolder } from "./newSession";
import { allowNotifications, notificationPermission } from "./news";
import { LabelDot, type Organising, StatusIcon, subjectOfView } from "./organising";
import { usePreferences } from "./preferences";
import { addressOf, go, openSettings, SETTINGS, useRoute, viewRoute } from "./route";
import { showShortcuts } from "./Shortcuts";

export const VIEW_ICONS: Record<string, LucideIcon | undefined> = {
  inbox: Inbox,
  attention: BellRing,
  flagged: Flag,
  unread: Mail,
  archived: Archive,
};

export function ViewIcon({ view, organising }: { view: View; organising: Organising }) {
  const [Icon, id] = [VIEW_ICONS[view.id], subjectOfView(view)];
  if (view.group === "status") return <StatusIcon id={id} statuses={organising.statuses} />;
  if (view.group === "label") return <LabelDot id={id} labels={organising.labels} />;
  return Icon && <Icon aria-hidden />;
}

interface SidebarProps {
  workspace: Workspace;
  workspaces: Workspace[];
  views?: View[];
  organising: Organising;
}

export const Sidebar = memo(function Sidebar(props: SidebarProps) {
  const { workspace, workspaces, views = [], organising } = props;
  const current = useRoute((route) => route.view);
  const byId = new Map(views.map((view) => [view.id, view]));
  const depthOf = (view?: View): number => (view?.parent ? 1 + depthOf(byId.get(view.parent)) : 0);

  function link(view: View) {
    return (
      <a
        key={view.id}
        className="nav-item"
        href={addressOf(viewRoute(workspace.slug, view.id))}
        aria-current={view.id === current ? "page" : undefined}
        style={{ paddingLeft: 10 + 14 * Math.min(depthOf(view), 4) }}
      >
        <ViewIcon view={view} organising={organising} />
        <span className="truncate">{view.title}</span>
        {view.count > 0 && (
          <span className={view.id === "attention" ? "count urgent" : "count"}>
            {view.count.toLocaleString(language())}
          </span>
        )}
      </a>
    );
  }

  const of = (...groups: View["group"][]) => views.filter((view) => groups.includes(view.group));
  return (
    <nav className="sidebar" aria-label={t("Views")}>
      <Later>
        <WorkspaceMenu current={workspace} all={workspaces} />
        <NewSession />
        <div className="nav-scroll">
          {of("main", "archive").map(link)}
          {of("status").length > 0 && <h2>{t("Status")}</h2>}
          {of("status").map(link)}
          {of("label").length > 0 && <h2>{t("Labels")}</h2>}
          {of("label").map(link)}
        </div>
        <div className="nav-foot">
          <a
            className="nav-item"
            href={addressOf(viewRoute(workspace.slug, SETTINGS))}
            aria-current={current === SETTINGS ? "page" : undefined}
          >
            <Settings aria-hidden />
            <span className="truncate">{t("Settings")}</span>
          </a>
          <LanguageMenu />
          <PreferencesMenu />
          <IconButton
            icon={Keyboard}
            label={t("Keyboard shortcuts")}
            keys="?"
            onPress={showShortcuts}
          />
        </div>
      </Later>
    </nav>
  );
});

/** It becomes the current one for `zw` too. */
function switchTo(workspace?: Workspace) {
  if (!workspace) return;
  go(viewRoute(workspace.slug));
  call("workspace.use", { workspace: workspace.slug }).catch(toastError);
}

function Monogram({ name }: { name: string }) {
  return <span className="monogram" aria-hidden data-letter={[...name][0]?.toUpperCase()} />;
}

export function WorkspaceItems({ current, all }: { current: string; all: Workspace[] }) {
  return (
    <MenuSection title={t("Workspaces")} selectionMode="single" selectedKeys={[current]}>
      {all.map((each) => (
        <MenuItem
          key={each.slug}
          id={each.slug}
          lead={<Monogram name={each.name} />}
          onAction={() => switchTo(each)}
        >
          {each.name}
        </MenuItem>
      ))}
    </MenuSection>
  );
}

function WorkspaceMenu({ current, all }: { current: Workspace; all: Workspace[] }) {
  const trigger = (
    <Button
      variant="quiet"
      className="workspace"
      aria-label={t("Workspace: {name}", { name: current.name })}
    >
      <Monogram name={current.name} />
      <span className="truncate">{current.name}</span>
      <ChevronsUpDown aria-hidden />
    </Button>
  );
  return (
    <Menu trigger={trigger}>
      <WorkspaceItems current={current.slug} all={all} />
      <MenuSeparator />
      <MenuItem icon={Plus} onAction={() => askForWorkspace().then(switchTo)}>
        {t("New workspace…")}
      </MenuItem>
      <MenuItem icon={Settings} onAction={() => openSettings("workspaces")}>
        {t("Workspace settings")}
      </MenuItem>
    </Menu>
  );
}

function NewSession() {
  return (
    <div className="new-session">
      <Button icon={SquarePen} onPress={() => startSession()}>
        {t("New session")}
      </Button>
      <Menu
        trigger={
          <Button className="icon" icon={ChevronDown} aria-label={t("Other ways to start")} />
        }
      >
        <MenuItem icon={FolderOpen} onAction={() => startSessionInFolder(false).catch(toastError)}>
          {t("In another folder…")}
        </MenuItem>
        <MenuItem
          icon={GitBranchPlus}
          description={t("A copy of a git project, on a branch of its own")}
          onAction={() => startSessionInFolder(true).catch(toastError)}
        >
          {t("In a worktree…")}
        </MenuItem>
      </Menu>
    </div>
  );
}

function PreferencesMenu() {
  const { theme } = usePreferences();
  const themes = [
    ["system", t("As the system"), Monitor],
    ["light", t("Light"), Sun],
    ["dark", t("Dark"), Moon],
  ] as const;
  return (
    <Menu
      placement="top"
      trigger={<IconButton icon={SunMoon} label={t("Theme and notifications")} />}
    >
      <MenuSection title={t("Theme")} selectionMode="single" selectedKeys={[theme]}>
        {themes.map(([theme, name, icon]) => (
          <MenuItem
            key={theme}
            id={theme}
            icon={icon}
            onAction={() => usePreferences.setState({ theme })}
          >
            {name}
          </MenuItem>
        ))}
      </MenuSection>
      <MenuSeparator />
      <NotificationsSwitch />
    </Menu>
  );
}

/** In both languages, for whoever cannot read the one that is shown. */
function LanguageMenu() {
  function speak(language: Language) {
    usePreferences.setState({ language });
    location.reload();
  }
  return (
    <Menu
      placement="top"
      selectionMode="single"
      selectedKeys={[language()]}
      trigger={<IconButton icon={Languages} label="Language · 语言" />}
    >
      <MenuItem id="zh-CN" onAction={() => speak("zh-CN")}>
        简体中文
      </MenuItem>
      <MenuItem id="en" onAction={() => speak("en")}>
        English
      </MenuItem>
    </Menu>
  );
}

/** Apart, so that the browser is asked only while the menu is open: the page waits for its answer. */
function NotificationsSwitch() {
  const { isMuted } = usePreferences();
  const notifies = !isMuted && notificationPermission() === "granted";
  return (
    <MenuSection
      aria-label={t("Notifications")}
      selectionMode="multiple"
      selectedKeys={notifies ? ["notify"] : []}
    >
      <MenuItem
        id="notify"
        icon={Bell}
        onAction={() =>
          notifies ? usePreferences.setState({ isMuted: true }) : allowNotifications()
        }
      >
        {t("Desktop notifications")}
      </MenuItem>
    </MenuSection>
  );
}
