// Notifications.
import * as vscode from "vscode";
import { t } from "../../../web/src/i18n";
import { PROGRAM, Unreachable } from "./daemon";

/** `[words](command:…)` in a notification would be a link, and `$(word)` in a menu an icon. */
export const inert = (text: string): string => text.replace(/([\]$])\(/g, "$1\u200b(");

export function inform(text: string): void {
  vscode.window.showInformationMessage(inert(text));
}

export function chooseProgram(): void {
  vscode.commands.executeCommand("workbench.action.openSettings", PROGRAM);
}

/** Runs it, and shows its failure. */
export async function reporting(work: () => unknown): Promise<void> {
  try {
    await work();
  } catch (error) {
    if (error instanceof vscode.CancellationError) return;
    const isMissing = error instanceof Unreachable && error.reason === "missing";
    const offers = isMissing ? [t("Set the path")] : [];
    vscode.window
      .showErrorMessage(inert((error as Error).message), ...offers)
      .then((chosen) => chosen && chooseProgram());
  }
}
