// A webview's page, and its connection to the daemon, which the extension host holds for it.
import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import { language } from "../../../web/src/i18n";
import type { Link } from "../../../web/src/rpc/client";
import {
  deliver,
  type Message,
  type ToBridge,
  type ToEditor,
  type ToLink,
  type ToView,
} from "../messages";
import { daemon, overSocket, type Unreachable } from "./daemon";
import { reporting } from "./notices";

const FOLDER = vscode.Uri.joinPath(vscode.Uri.file(__dirname), "webview");

/** It runs only its own scripts, and fetches nothing. */
function page(webview: vscode.Webview, kind: string): string {
  const [nonce, own] = [randomUUID(), webview.asWebviewUri(FOLDER)];
  const policy = [
    "default-src 'none'",
    `script-src ${webview.cspSource}`,
    `style-src ${webview.cspSource} 'nonce-${nonce}'`,
    "style-src-attr 'unsafe-inline'",
    "img-src data: blob:",
    `font-src ${webview.cspSource}`,
    "base-uri 'none'",
    "form-action 'none'",
  ];
  return `<!doctype html>
<html lang="${language()}" data-kind="${kind}">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy.join("; ")}">
    <meta property="csp-nonce" nonce="${nonce}">
    <link rel="stylesheet" href="${own}/style.css">
    <script type="module" src="${own}/main.js"></script>
  </head>
  <body><div id="root"></div></body>
</html>`;
}

export class Bridge {
  private webview: vscode.Webview | undefined;
  /** What was told before the page could listen. */
  private early: unknown[] | undefined = [];
  private current?: { number: number; link?: Link };

  /** `onReady` is called each time that the page has loaded, as after a move to another window. */
  constructor(
    owner: vscode.WebviewView | vscode.WebviewPanel,
    kind: "list" | "panel",
    editor: ToEditor,
    onReady: () => void,
  ) {
    const api: ToBridge & ToEditor = {
      ...editor,
      ready: () => {
        const early = this.early ?? [];
        this.early = undefined;
        onReady();
        for (const message of early) this.webview?.postMessage(message);
      },
      connect: ({ link, mayStart }) => this.connect(link, mayStart),
      send: ({ link, text }) => link === this.current?.number && this.current.link?.send(text),
      disconnect: () => this.disconnect(),
    };
    this.webview = owner.webview;
    this.webview.options = { enableScripts: true, localResourceRoots: [FOLDER] };
    this.webview.onDidReceiveMessage((message) => reporting(() => deliver(api, message)));
    this.webview.html = page(this.webview, kind);
    owner.onDidDispose(() => {
      this.webview = undefined;
      this.disconnect();
    });
  }

  tell(...message: Message<ToLink & ToView>): void {
    if (this.early) this.early.push(message);
    else this.webview?.postMessage(message);
  }

  private async connect(number: number, mayStart: boolean): Promise<void> {
    this.disconnect();
    const attempt: typeof this.current = { number };
    this.current = attempt;
    // A page that has loaded again numbers its links from the start.
    const tell: typeof this.tell = (...message) =>
      attempt === this.current && this.tell(...message);
    try {
      attempt.link = await overSocket(mayStart)({
        message: (text) => tell("received", { link: number, text }),
        close: () => tell("closed", { link: number }),
      });
    } catch (error) {
      const { reason, message } = error as Unreachable;
      return tell("opened", { link: number, trouble: { reason, message } });
    }
    if (attempt !== this.current) return attempt.link.close();
    this.tell("opened", { link: number });
    daemon.check();
  }

  private disconnect(): void {
    this.current?.link?.close();
    this.current = undefined;
  }
}
