// Where the next message will run.

import { Folder, FolderOpen, GitBranch, Layers } from "lucide-react";
import { t } from "../i18n";
import { call, type Params, reference, type Session, useQuery } from "../rpc";
import { Menu, MenuItem } from "../ui";
import { attempt, chooseDirectory, fork, update } from "./actions";
import { Badge, Choices, labelOf } from "./Badge";
import { moveDraft } from "./drafts";
import { baseName } from "./paths";
import { type Thread, useSession, useThread } from "./thread";
import { WorktreeBadge } from "./Worktree";
import { WorktreeItem } from "./WorktreeItem";

/** A session that has not begun hands its draft over to the new one. */
async function startElsewhere(thread: Thread, options: Params<"session.create">) {
  const made = await attempt(thread, call("session.create", { isUnlisted: true, ...options }));
  if (!made) return;
  if (thread.state.session?.messageCount === 0) moveDraft(thread.sessionId, reference(made));
  thread.host.openSession(reference(made));
}

export function PlaceBadges() {
  const thread = useThread();
  const {
    workspace,
    workingDirectory: directory,
    worktreeBranch,
    messageCount,
    tokenUsage,
  } = useSession();
  const changes = ["workspace.created", "workspace.updated", "workspace.deleted"] as const;
  const workspaces = useQuery("workspace.list", {}, changes).data?.workspaces ?? [];
  const options = workspaces.map((each) => ({ value: each.slug, label: each.name }));
  const { contextTokens = 0, contextWindow } = tokenUsage ?? {};
  return (
    <>
      <Menu
        placement="top start"
        trigger={
          <Badge
            icon={Layers}
            className="titled"
            title={t("Workspace")}
            value={labelOf(options, workspace)}
          />
        }
      >
        <Choices
          title={messageCount === 0 ? t("Workspace") : t("Start a new session in")}
          options={options}
          value={messageCount === 0 ? workspace : null}
          onChoose={(slug) =>
            (messageCount > 0 || slug !== workspace) && startElsewhere(thread, { workspace: slug })
          }
        />
      </Menu>
      <Menu
        placement="top start"
        trigger={
          <Badge
            icon={Folder}
            className="titled"
            title={t("Working directory")}
            whole={directory}
            value={directory ? baseName(directory) : t("Choose a folder")}
          />
        }
      >
        <Directories />
      </Menu>
      {worktreeBranch && <WorktreeBadge branch={worktreeBranch} />}
      {contextWindow && contextTokens > contextWindow / 2 ? (
        <small className="muted">
          {t("Context {percent}% full", {
            percent: Math.round((100 * contextTokens) / contextWindow),
          })}
        </small>
      ) : null}
    </>
  );
}

function Directories() {
  const thread = useThread();
  const session = useSession();
  const { workspace, workingDirectory, messageCount } = session;
  const recent = useQuery("directory.recent", { workspace }).data?.paths ?? [];
  const paths = new Set([workingDirectory ?? [], recent.slice(0, 6)].flat());
  const inWorktree = () =>
    messageCount > 0
      ? fork(thread, { worktree: true })
      : startElsewhere(thread, { ...settingsOf(session), worktree: true });
  return (
    <>
      <Choices
        title={t("Working directory")}
        options={[...paths].map((path) => ({
          value: path,
          label: baseName(path),
          description: path,
        }))}
        value={workingDirectory}
        onChoose={(workingDirectory) => update(thread, { workingDirectory })}
      />
      <MenuItem icon={FolderOpen} onAction={() => chooseDirectory(thread)}>
        {t("Choose a folder…")}
      </MenuItem>
      {workingDirectory && (
        <WorktreeItem
          directory={workingDirectory}
          icon={GitBranch}
          description={t("A git checkout of its own, apart from other sessions")}
          onAction={inWorktree}
        >
          {messageCount > 0 ? t("Fork into a worktree") : t("Work in a new worktree")}
        </WorktreeItem>
      )}
    </>
  );
}

function settingsOf(session: Session) {
  const { workspace, workingDirectory, engine, llmConnection, model, effort } = session;
  const { agentMode, permissionMode, enabledSourceSlugs } = session;
  const answerer = engine ? { engine } : { llmConnection };
  return {
    workspace,
    workingDirectory,
    ...answerer,
    model,
    effort,
    agentMode,
    permissionMode,
    enabledSourceSlugs,
  };
}
