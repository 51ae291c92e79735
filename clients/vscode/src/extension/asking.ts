// Handing the selection, a file or its problems to a conversation.
import * as vscode from "vscode";
import { relativePath } from "../../../web/src/conversation/paths";
import { t } from "../../../web/src/i18n";
import type { Upload } from "../../../web/src/rpc/schema";
import { call, reach } from "./daemon";
import type { Views } from "./views";

/** `name` is what the model will know the file by. */
type Excerpt = (name: string) => Upload[];

const documentAt = (uri: vscode.Uri) =>
  vscode.workspace.textDocuments.find((each) => each.uri.toString() === uri.toString());

/** With nothing selected, the whole file. */
export function selection(uri: vscode.Uri): Excerpt {
  const editor = currentEditor();
  const ranges = editor?.selections.filter((each) => !each.isEmpty) ?? [];
  if (!editor || !ranges.length || editor.document !== documentAt(uri)) return file(uri);
  const parts = ranges.map((range) => {
    // A selection of whole lines ends at the start of the next.
    const [first, last] = [range.start.line + 1, range.end.line + Math.sign(range.end.character)];
    const lines = first === last ? first : `${first}-${last}`;
    return { lines, text: editor.document.getText(range) };
  });
  return (name) => parts.map(({ lines, text }) => ({ name: `${name}:${lines}`, text }));
}

/** As the editor has it, saved or not. */
export function file(uri: vscode.Uri): Excerpt {
  const document = documentAt(uri);
  const text = document?.getText();
  // The editor takes GBK for UTF-8 unless it is told otherwise, and the daemon does not.
  const isGarbled = uri.scheme === "file" && !document?.isDirty && text?.includes("\ufffd");
  return (name) => [text === undefined || isGarbled ? { name, path: uri.fsPath } : { name, text }];
}

/** As a compiler prints them. */
export function problems(uri: vscode.Uri): Excerpt {
  const found = vscode.languages.getDiagnostics(uri);
  if (!found.length) throw new Error(t("No problems are known in this file."));
  found.sort((one, other) => one.range.start.compareTo(other.range.start));
  return (name) => {
    const lines = found.map(({ range: { start }, severity, message, source, code }) => {
      const kind = vscode.DiagnosticSeverity[severity].toLowerCase();
      const rule = [source, typeof code === "object" ? code.value : code].filter(Boolean).join(" ");
      return `${name}:${start.line + 1}:${start.character + 1}: ${kind}: ${message}${rule && ` [${rule}]`}\n`;
    });
    return [{ name: t("{name} (problems)", { name }), text: lines.join("") }];
  };
}

/** While the conversation has the focus, the file that is meant is the one beside it. */
function currentEditor(): vscode.TextEditor | undefined {
  const { activeTextEditor, visibleTextEditors } = vscode.window;
  return activeTextEditor ?? visibleTextEditors.find((each) => each.viewColumn);
}

/** It goes into the open conversation's message box, or else a new one's. */
export async function ask(views: Views, read: (uri: vscode.Uri) => Excerpt, given?: vscode.Uri) {
  const uri = given ?? currentEditor()?.document.uri;
  if (!uri) throw new Error(t("Open a file first."));
  const excerpt = read(uri);
  await reach();
  const place = views.place.session ? views.place : await views.newSession(uri);
  const { workingDirectory } = await call("session.get", { sessionId: place.session as string });
  views.write(place, excerpt(relativePath(uri.fsPath, workingDirectory)));
}
