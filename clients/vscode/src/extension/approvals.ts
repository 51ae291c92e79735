// Waiting approvals: in the status bar, as notifications, and answered in the diff view.
import * as vscode from "vscode";
import { t, tn } from "../../../web/src/i18n";
import { subjectOf } from "../../../web/src/inbox/words";
import type { Approval } from "../../../web/src/rpc/schema";
import { call, daemon } from "./daemon";
import { changeAt, closeProposals, showDiff } from "./diffs";
import { inert, inform, reporting } from "./notices";
import type { Views } from "./views";

// Long enough that the second half of a double click does not allow the next edit unread.
const SETTLE_MS = 400;

const sessionOf = ({ workspace, sessionId }: Approval) => `${workspace}/${sessionId}`;

export class Approvals {
  private waiting: Approval[] = [];
  private reads = 0;
  private status = vscode.window.createStatusBarItem(vscode.StatusBarAlignment.Left);

  constructor(private views: Views) {
    this.status.name = "Zero Works";
    this.status.command = "zeroWorks.review";
    this.status.backgroundColor = new vscode.ThemeColor("statusBarItem.warningBackground");
    daemon.onState(() => this.read());
    daemon.onEvent(({ type }) => type.startsWith("approval.") && this.read());
  }

  dispose(): void {
    this.status.dispose();
  }

  async reviewOne(): Promise<void> {
    if (!this.waiting.length) return inform(t("Nothing needs you"));
    const items = this.waiting.map((approval) => ({ label: inert(approval.title), approval }));
    const chosen = items.length > 1 ? await vscode.window.showQuickPick(items) : items[0];
    if (chosen) await this.review(chosen.approval);
  }

  async answer(uri: vscode.Uri | undefined, allow: boolean): Promise<void> {
    const change = changeAt(uri);
    if (!change || !("approvalId" in change)) return;
    const approval = this.waiting.find(({ id }) => id === change.approvalId);
    await call("approval.answer", { ...change, allow });
    const { place } = this.views;
    if (approval && place.session === sessionOf(approval)) this.views.write(place);
  }

  private isWaiting(approvalId: string): boolean {
    return this.waiting.some(({ id }) => id === approvalId);
  }

  private async read(): Promise<void> {
    const read = ++this.reads;
    const { approvals = [] } = (await call("approval.list", {}).catch(() => undefined)) ?? {};
    if (read !== this.reads) return;
    // It fails only if the session or the daemon has gone, and then there is nothing to tell.
    for (const each of approvals) if (!this.isWaiting(each.id)) this.announce(each).catch(() => {});
    this.waiting = approvals;
    closeProposals((id) => !this.isWaiting(id));
    const count = approvals.length;
    this.status.text = `$(shield) ${tn("{count} approval waits", "{count:,} approvals wait", count)}`;
    this.status.tooltip = approvals.map((each) => each.title).join("\n");
    if (count) this.status.show();
    else this.status.hide();
  }

  /** A diff opens unasked only for someone who is in that conversation, and so not typing code. */
  private async announce(approval: Approval): Promise<void> {
    await new Promise((resolve) => setTimeout(resolve, SETTLE_MS));
    const sessionId = sessionOf(approval);
    const session = await call("session.get", { sessionId });
    if (!this.isWaiting(approval.id)) return;
    if (this.views.hasFocusOn(sessionId)) return this.compare(approval, true);
    const folder = session.workingDirectory && vscode.Uri.file(session.workingDirectory);
    const isOurs =
      this.views.place.session === sessionId ||
      (folder && vscode.workspace.getWorkspaceFolder(folder));
    if (!isOurs && !vscode.window.state.focused) return;
    const text = t("{session} needs your approval.", { session: subjectOf([session]) });
    if (await vscode.window.showWarningMessage(inert(`${text} (${approval.title})`), t("Review")))
      await reporting(() => this.review(approval));
  }

  /** The diff first, so that in an empty window the conversation opens beside it. */
  private async review(approval: Approval): Promise<void> {
    const hasDiff = Boolean(approval.diff) && this.isWaiting(approval.id);
    if (hasDiff) await this.compare(approval, false);
    this.views.open({ session: sessionOf(approval) }, hasDiff);
  }

  private async compare({ id: approvalId, diff }: Approval, preserveFocus: boolean): Promise<void> {
    if (diff) await showDiff({ approvalId }, { viewColumn: this.views.codeColumn, preserveFocus });
    // It may have been answered meanwhile.
    closeProposals((id) => !this.isWaiting(id));
  }
}
