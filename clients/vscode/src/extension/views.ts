// The list in the side bar, and the one panel beside the code.
import * as vscode from "vscode";
import { reference, sessionOf } from "../../../web/src/rpc/client";
import type { Upload } from "../../../web/src/rpc/schema";
import type { Place, Settings, ToEditor } from "../messages";
import { Bridge } from "./bridge";
import { call, daemon, reach } from "./daemon";
import { showDiff } from "./diffs";
import { openPath, projectFolders, saveFile, workingFolder } from "./files";
import { chooseProgram } from "./notices";

const PANEL = "zeroWorks.conversation";
const DRAFTS = "drafts";
const KEPT_ALIVE = { retainContextWhenHidden: true };
// Time for the composer to store what was typed last.
const GRACE_MS = 1000;

export class Views {
  place: Place = {};
  private list?: Bridge;
  private panel?: { frame: vscode.WebviewPanel; bridge: Bridge; hasFocus?: boolean };

  constructor(private context: vscode.ExtensionContext) {
    const resolveWebviewView = (view: vscode.WebviewView) => {
      this.list = new Bridge(view, "list", this.editor, this.surround);
    };
    const deserializeWebviewPanel = async (frame: vscode.WebviewPanel, place?: Place) => {
      // A panel that was hidden comes back only when it is looked at, and another may be open by then.
      if (this.panel) return void frame.dispose();
      this.place = place ?? {};
      this.adopt(frame);
    };
    context.subscriptions.push(
      vscode.window.registerWebviewViewProvider(
        "zeroWorks.sessions",
        { resolveWebviewView },
        { webviewOptions: KEPT_ALIVE },
      ),
      vscode.window.registerWebviewPanelSerializer(PANEL, { deserializeWebviewPanel }),
      vscode.workspace.onDidChangeWorkspaceFolders(this.surround),
      vscode.workspace.onDidGrantWorkspaceTrust(this.surround),
    );
    // The panel, which otherwise sees to this, may be closed.
    daemon.onEvent((event) => {
      if (event.type !== "session.deleted") return;
      const { [sessionOf(event)]: deleted, ...others } = this.keptDrafts;
      if (deleted !== undefined) this.editor.keepDrafts(others);
    });
  }

  /** Where a file or a diff opens without hiding the conversation. */
  get codeColumn(): vscode.ViewColumn {
    const { activeTabGroup, all } = vscode.window.tabGroups;
    const isFree = ({ viewColumn }: vscode.TabGroup) => viewColumn !== this.panel?.frame.viewColumn;
    return [activeTabGroup, ...all].find(isFree)?.viewColumn ?? vscode.ViewColumn.Beside;
  }

  hasFocusOn(session: string): boolean {
    return Boolean(this.panel?.hasFocus) && this.place.session === session && !this.place.settings;
  }

  open(place: Place, preserveFocus = false): Bridge {
    this.moveTo(place);
    const beside = { viewColumn: vscode.ViewColumn.Beside, preserveFocus };
    this.panel?.frame.reveal(undefined, preserveFocus);
    const { bridge } =
      this.panel ??
      this.adopt(vscode.window.createWebviewPanel(PANEL, "Zero Works", beside, KEPT_ALIVE));
    this.surround();
    return bridge;
  }

  write(place: Place, uploads: Upload[] = []): void {
    const bridge = this.open({ ...place, settings: undefined });
    if (place.session) bridge.tell("write", { session: place.session, uploads });
  }

  openSettings(settings: Settings): void {
    this.open({ ...this.place, settings });
  }

  /** It works in the open folder. With none, it works where its workspace says. */
  async newSession(file?: vscode.Uri, workspace?: string): Promise<Place> {
    const workingDirectory = await workingFolder(file);
    await reach();
    const made = await call("session.create", { workspace, workingDirectory });
    return { session: reference(made), isNew: true };
  }

  async startSession(workspace?: string): Promise<void> {
    this.write(await this.newSession(vscode.window.activeTextEditor?.document.uri, workspace));
  }

  private editor: ToEditor = {
    open: (place) => this.write(place),
    openSettings: (settings) => this.openSettings(settings),
    close: () => this.panel?.frame.dispose(),
    startSession: (workspace) => this.startSession(workspace),
    openPath: ({ path, line }) => openPath(path, line, this.codeColumn),
    showDiff: (change) => showDiff(change, { viewColumn: this.codeColumn }),
    saveFile: ({ name, content }) => saveFile(name, content),
    entitle: (title) => {
      if (this.panel) this.panel.frame.title = title;
    },
    noteFocus: (hasFocus) => {
      if (this.panel) this.panel.hasFocus = hasFocus;
    },
    keepDrafts: (drafts) => this.context.workspaceState.update(DRAFTS, drafts),
    chooseProgram,
    manageTrust: () => vscode.commands.executeCommand("workbench.trust.manage"),
  };

  private get keptDrafts(): Record<string, string> {
    return this.context.workspaceState.get(DRAFTS, {});
  }

  private adopt(frame: vscode.WebviewPanel) {
    const bridge = new Bridge(frame, "panel", this.editor, () => {
      bridge.tell("restoreDrafts", this.keptDrafts);
      this.surround();
    });
    frame.iconPath = vscode.Uri.joinPath(this.context.extensionUri, "icon.svg");
    frame.onDidChangeViewState(this.surround);
    frame.onDidDispose(() => {
      this.panel = undefined;
      this.moveTo({});
      this.surround();
    });
    this.panel = { frame, bridge };
    return this.panel;
  }

  private moveTo(place: Place): void {
    const { session: left, isNew } = this.place;
    this.place = place.session === left ? { ...place, isNew } : place;
    if (!left || !isNew || place.session === left) return;
    setTimeout(() => {
      if (this.place.session === left || left in this.keptDrafts) return;
      call("session.delete", { sessionIds: [left], confirm: true, ifUnused: true }).catch(() => {});
    }, GRACE_MS);
  }

  private surround = (): void => {
    for (const bridge of [this.list, this.panel?.bridge])
      bridge?.tell("surround", {
        version: this.context.extension.packageJSON.version,
        project: projectFolders(),
        isTrusted: vscode.workspace.isTrusted,
        place: this.place,
        isPanelVisible: Boolean(this.panel?.frame.visible),
      });
  };
}
