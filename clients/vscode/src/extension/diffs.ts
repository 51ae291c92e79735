// A proposed edit and a turn's changes, in the editor's own diff view.
import * as vscode from "vscode";
import { baseName } from "../../../web/src/conversation/paths";
import { t } from "../../../web/src/i18n";
import type { Comparison } from "../../../web/src/rpc/schema";
import type { Change } from "../messages";
import { call } from "./daemon";
import { inert, inform } from "./notices";

// The manifest puts each scheme's buttons above the diff.
const [PROPOSED, CHANGED] = ["zw-proposed", "zw-changed"];

/** It is the query of a document's address. */
interface Side {
  change: Change;
  side: "before" | "after";
}

function uriOf(path: string, side: Side): vscode.Uri {
  const scheme = "approvalId" in side.change ? PROPOSED : CHANGED;
  return vscode.Uri.from({ scheme, path, query: JSON.stringify(side) });
}

function sideAt(uri?: vscode.Uri): Side | undefined {
  return uri?.scheme === PROPOSED || uri?.scheme === CHANGED ? JSON.parse(uri.query) : undefined;
}

function changeIn(tab?: vscode.Tab): Change | undefined {
  const input = tab?.input;
  return input instanceof vscode.TabInputTextDiff ? sideAt(input.modified)?.change : undefined;
}

/** A button gives its diff's address. The command palette gives none. */
export function changeAt(uri?: vscode.Uri): Change | undefined {
  return uri ? sideAt(uri)?.change : changeIn(vscode.window.tabGroups.activeTabGroup.activeTab);
}

async function compare(change: Change): Promise<Comparison[]> {
  if ("approvalId" in change) return (await call("approval.compare", change)).files;
  return [await call("turn.compare", change)];
}

export function provideDiffs(): vscode.Disposable[] {
  async function provideTextDocumentContent(uri: vscode.Uri) {
    const { change, side } = sideAt(uri) as Side;
    return (await compare(change)).find(({ path }) => path === uri.path)?.[side] ?? "";
  }
  return [PROPOSED, CHANGED].map((scheme) =>
    vscode.workspace.registerTextDocumentContentProvider(scheme, { provideTextDocumentContent }),
  );
}

export async function showDiff(change: Change, options: vscode.TextDocumentShowOptions) {
  const files = (await compare(change)).filter(({ before, after }) => (before ?? after) !== null);
  if (!files.length) inform(t("There are no lines to compare."));
  const isProposed = "approvalId" in change;
  for (const { path } of files) {
    const name = baseName(path);
    await vscode.commands.executeCommand(
      "vscode.diff",
      uriOf(path, { change, side: "before" }),
      uriOf(path, { change, side: "after" }),
      isProposed ? t("{name} (proposed)", { name }) : t("{name} (changed in a turn)", { name }),
      { preview: !isProposed, ...options },
    );
  }
}

export async function showLastChanges(
  sessionId: string | undefined,
  viewColumn: vscode.ViewColumn,
) {
  if (!sessionId) return inform(t("Open a session first."));
  const { turnId, files } = await call("turn.changes", { sessionId });
  if (!turnId || !files.length) return inform(t("No changes"));
  const items = files.map(({ path, added, removed }) => ({
    label: inert(vscode.workspace.asRelativePath(path)),
    description: `+${added} −${removed}`,
    path,
  }));
  const chosen = items.length > 1 ? await vscode.window.showQuickPick(items) : items[0];
  if (chosen) await showDiff({ sessionId, turnId, path: chosen.path }, { viewColumn });
}

export function closeProposals(isOver: (approvalId: string) => boolean): void {
  const { tabGroups } = vscode.window;
  const over = tabGroups.all
    .flatMap((group) => group.tabs)
    .filter((tab) => {
      const change = changeIn(tab);
      return change && "approvalId" in change && isOver(change.approvalId);
    });
  if (over.length) tabGroups.close(over, true);
}
