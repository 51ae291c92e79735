// What can be done to sessions. Menus, keys and the batch panel all come from this table,
// which knows nothing of the list or of addresses.
import {
  Archive,
  ArchiveRestore,
  CircleDashed,
  Download,
  Flag,
  FlagOff,
  GitBranchPlus,
  GitFork,
  Hash,
  type LucideIcon,
  Mail,
  MailOpen,
  Pencil,
  Send,
  Tag,
  Trash2,
} from "lucide-react";
import { Fragment, type ReactNode } from "react";
import type { Host } from "../../conversation/host";
import { WorktreeItem } from "../../conversation/WorktreeItem";
import { t } from "../../i18n";
import { call, reference, type Session } from "../../rpc";
import { MenuItem, MenuSeparator, prompt, Submenu, show, toast, toastError } from "../../ui";
import { subjectOf } from "../words";
import { ExportItems } from "./ExportItems";
import { LabelsDialog } from "./LabelsDialog";
import { remove } from "./remove";
import { SendDialog } from "./SendDialog";
import { StatusItems } from "./StatusItems";
import { type Sessions, update } from "./update";

import "./actions.css";

export interface SessionAction {
  id: string;
  label: string;
  icon: LucideIcon;
  key?: string;
  isDanger?: boolean;
  /** It reports its own failure, and gives true if the sessions have left their place. */
  run?: () => Promise<unknown>;
  /** In place of `run`: the items of a menu. */
  items?: ReactNode;
  /** The directory that it makes a worktree from. */
  worktreeOf?: string;
}

/** In groups. A switch goes on, or off if every session has it on. */
export function actionsFor(chosen: Session[], host: Host): SessionAction[][] {
  if (!chosen.length) return [];
  const sessions = chosen as Sessions;
  const only = sessions.length === 1 && sessions[0];
  const isFlagged = sessions.every((each) => each.isFlagged);
  const hasUnread = sessions.every((each) => each.hasUnread);
  const isArchived = sessions.every((each) => each.isArchived);

  const groups: (SessionAction | false)[][] = [
    [
      {
        id: "flag",
        key: "f",
        label: isFlagged ? t("Unflag") : t("Flag"),
        icon: isFlagged ? FlagOff : Flag,
        run: () => update(sessions, { isFlagged: !isFlagged }),
      },
      {
        id: "status",
        key: "s",
        label: t("Status"),
        icon: CircleDashed,
        items: <StatusItems sessions={sessions} />,
      },
      {
        id: "labels",
        key: "l",
        label: t("Labels…"),
        icon: Tag,
        run: () => show((close) => <LabelsDialog sessions={sessions} onClose={close} />),
      },
      {
        id: "unread",
        key: "u",
        label: hasUnread ? t("Mark as read") : t("Mark as unread"),
        icon: hasUnread ? MailOpen : Mail,
        run: () => update(sessions, { hasUnread: !hasUnread }),
      },
      only && {
        id: "rename",
        key: "r",
        label: t("Rename…"),
        icon: Pencil,
        run: () => rename(only),
      },
    ],
    [
      only && {
        id: "fork",
        key: "b",
        label: t("Fork…"),
        icon: GitFork,
        run: () => fork(only, host, false),
      },
      only &&
        !!only.workingDirectory && {
          id: "fork-worktree",
          label: t("Fork in a worktree…"),
          icon: GitBranchPlus,
          worktreeOf: only.workingDirectory,
          run: () => fork(only, host, true),
        },
      {
        id: "send",
        key: "t",
        label: t("Send to a workspace…"),
        icon: Send,
        run: () => show((close) => <SendDialog sessions={sessions} host={host} onClose={close} />),
      },
      {
        id: "export",
        key: "x",
        label: t("Export"),
        icon: Download,
        items: <ExportItems sessions={sessions} host={host} />,
      },
      only && { id: "copy-id", label: t("Copy the id"), icon: Hash, run: () => copyId(only) },
    ],
    [
      {
        id: "archive",
        key: "e",
        label: isArchived ? t("Unarchive") : t("Archive"),
        icon: isArchived ? ArchiveRestore : Archive,
        run: () => archive(sessions, !isArchived),
      },
      {
        id: "delete",
        key: "d",
        label: t("Delete…"),
        icon: Trash2,
        isDanger: true,
        run: () => remove(sessions),
      },
    ],
  ];
  return groups.map((group) => group.filter((each) => each !== false).map(reporting));
}

function reporting({ run, ...action }: SessionAction): SessionAction {
  return { ...action, run: run && (() => run().catch(toastError)) };
}

export function ActionItems({ groups }: { groups: SessionAction[][] }) {
  return groups.map((group, index) => (
    <Fragment key={group[0]?.id}>
      {index > 0 && <MenuSeparator />}
      {group.map(({ id, label, icon, key, isDanger, run, items, worktreeOf }) =>
        items ? (
          <Submenu key={id} label={label} icon={icon}>
            {items}
          </Submenu>
        ) : worktreeOf ? (
          <WorktreeItem key={id} directory={worktreeOf} icon={icon} onAction={run}>
            {label}
          </WorktreeItem>
        ) : (
          <MenuItem
            key={id}
            icon={icon}
            keys={key?.toUpperCase()}
            isDanger={isDanger}
            onAction={run}
          >
            {label}
          </MenuItem>
        ),
      )}
    </Fragment>
  ));
}

export function rename(session: Session) {
  return prompt({
    title: t("Rename"),
    label: t("Title"),
    action: t("Save"),
    value: session.name ?? "",
    placeholder: session.preview ?? undefined,
    allowEmpty: true,
    run: (name) => update([session], { name: name || null }),
  });
}

function fork(parent: Session, host: Host, worktree: boolean) {
  return prompt({
    title: worktree ? t("Fork in a worktree") : t("Name the fork"),
    label: t("Title"),
    action: t("Fork"),
    description: t("Leave it empty to name the fork after this session, which stays as it is."),
    allowEmpty: true,
    async run(name) {
      host.openSession(
        reference(
          await call("session.fork", {
            sessionId: reference(parent),
            name: name || null,
            worktree,
          }),
        ),
      );
    },
  });
}

async function copyId({ id }: Session) {
  await navigator.clipboard.writeText(id);
  toast(t("Copied {id}", { id }));
}

async function archive(sessions: Session[], isArchived: boolean) {
  const changing = sessions.filter((each) => each.isArchived !== isArchived);
  const subject = subjectOf(changing);
  await update(changing, { isArchived });
  toast(
    isArchived ? t("Archived {subject}.", { subject }) : t("Unarchived {subject}.", { subject }),
    {
      action: {
        label: t("Undo"),
        run: () => update(changing, { isArchived: !isArchived }).catch(toastError),
      },
    },
  );
  return true;
}
