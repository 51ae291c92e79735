// In a folder that is not trusted, sessions can be read and organised, and nothing else.
import * as vscode from "vscode";
import { t } from "../../../web/src/i18n";
import type { Method, Params, Transport } from "../../../web/src/rpc/client";

const READING =
  /\.(changes|check|compare|find|get|history|list|page|parse|read|recent|search|view)$/;
const HARMLESS: Method[] = [
  "background.stop",
  "client.configure",
  "daemon.ping",
  "draft.complete",
  "draft.set",
  "events.subscribe",
  "session.delete",
  "session.export",
  "session.follow",
  "session.unfollow",
  "turn.cancel",
  "view.agents",
  "workspace.use",
];
// Not the modes: a looser one lets a waiting call go ahead.
const ORGANISING: (keyof Params<"session.update">)[] = [
  "addLabels",
  "hasUnread",
  "isArchived",
  "isFlagged",
  "name",
  "removeLabels",
  "sessionIds",
  "sessionStatus",
];

function isHarmless(method: Method, params: Record<string, unknown>): boolean {
  if (method === "approval.answer") return params.allow === false;
  if (method === "session.create") return !params.worktree;
  if (method === "session.update")
    return Object.keys(params).every((key) => ORGANISING.some((each) => each === key));
  return READING.test(method) || HARMLESS.includes(method);
}

/** Every request of this window passes here, a webview's too. */
export function guarded(transport: Transport): Transport {
  return async (on) => {
    const link = await transport(on);
    function send(text: string) {
      if (vscode.workspace.isTrusted) return link.send(text);
      const { jsonrpc, id, method, params } = JSON.parse(text);
      if (isHarmless(method, params))
        return link.send(JSON.stringify({ jsonrpc, id, method, params }));
      const message = t("Trust this folder first. Until then, no turn starts from this window.");
      on.message(JSON.stringify({ id, error: { message, data: { kind: "wrong_state" } } }));
    }
    return { send, close: () => link.close() };
  };
}
