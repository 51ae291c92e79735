// Finding the daemon, starting it, and the extension host's own connection.
import { execFile } from "node:child_process";
import { once } from "node:events";
import { stat } from "node:fs/promises";
import { createConnection, type Socket } from "node:net";
import { homedir } from "node:os";
import { delimiter } from "node:path";
import { promisify } from "node:util";
import * as vscode from "vscode";
import { language, t } from "../../../web/src/i18n";
import { Client, type Transport } from "../../../web/src/rpc/client";
import type { Trouble } from "../messages";
import { expandHome } from "./files";
import { guarded } from "./trust";

export const PROGRAM = "zeroWorks.path";

export class Unreachable extends Error implements Trouble {
  constructor(
    readonly reason: Trouble["reason"],
    message: string,
  ) {
    super(message);
  }
}

/** The setting's scope keeps a folder from naming the program, and nothing is looked for in one. */
async function zw(...words: string[]): Promise<string> {
  const program = vscode.workspace.getConfiguration().get<string>(PROGRAM)?.trim() || "zw";
  // The daemon outlives this window, and hands its variables on to the agent's commands.
  const own = Object.entries(process.env).filter(([name]) => !/^(VSCODE|ELECTRON)_/.test(name));
  // pipx and uv install there, which an editor's PATH often lacks.
  const PATH = [process.env.PATH, expandHome("~/.local/bin")].join(delimiter);
  const env = { ...Object.fromEntries(own), PATH, ZERO_WORKS_LANG: language() };
  try {
    const ran = await promisify(execFile)(expandHome(program), words, { cwd: homedir(), env });
    return ran.stdout.replace(/\n$/, "");
  } catch (error) {
    const { code, stderr, message } = error as NodeJS.ErrnoException & { stderr?: string };
    if (code !== "ENOENT") throw new Unreachable("failed", stderr?.trim() || message);
    const advice = t(
      "“{program}” was not found. Install Zero Works on the machine that has this folder, with “pipx install .” in its source, or set the path of zw.",
      { program },
    );
    throw new Unreachable("missing", advice);
  }
}

let socketPath: Promise<string> | undefined;
/** It stays the reason until the daemon is reached, since each retry would hide it. */
let failedStart: Unreachable | undefined;

export function forgetSocket(): void {
  socketPath = failedStart = undefined;
}

async function openSocket(): Promise<Socket> {
  socketPath ??= zw("daemon", "socket").catch((error: Unreachable) => {
    // Looking again costs nothing, and finds it once it is installed.
    if (error.reason === "missing") forgetSocket();
    throw error;
  });
  const path = await socketPath;
  const file = await stat(path).catch(() => undefined);
  // It may lie in /tmp, where anyone can make files.
  if (file && file.uid === process.getuid?.()) {
    const socket = createConnection(path).on("error", () => {}); // `close` follows.
    if (await once(socket, "connect").catch(() => false)) {
      failedStart = undefined;
      return socket;
    }
  }
  throw failedStart ?? new Unreachable("stopped", t("The daemon is not running"));
}

async function start(): Promise<void> {
  forgetSocket();
  // Not `zw daemon start`, which would put a local daemon in place of a tunnel that is down.
  await zw("rpc", "daemon.ping").catch((error: Unreachable) => {
    if (error.reason === "failed") failedStart = error;
    throw error;
  });
}

/** Only the user's own action may start the daemon, since whoever stopped it meant to. */
export function overSocket(mayStart: boolean): Transport {
  return guarded(async (on) => {
    const socket = await openSocket().catch(async (error) => {
      if (!mayStart) throw error;
      await start();
      return openSocket();
    });
    // Not `readline`, which in recent versions of Node also ends a line at U+2028.
    let begun = "";
    socket.setEncoding("utf8").on("close", on.close);
    socket.on("data", (chunk: string) => {
      const lines = chunk.split("\n");
      lines[0] = begun + lines[0];
      begun = lines.pop() as string;
      for (const line of lines) on.message(line);
    });
    return { send: (text) => socket.write(`${text}\n`), close: () => socket.end() };
  });
}

export const daemon = new Client();
export const call = daemon.call;

/** For a command that needs the daemon. */
export async function reach(): Promise<void> {
  if (daemon.state !== "connected") await start();
  if (daemon.state === "connected") return;
  await new Promise<void>((resolve) => {
    const stop = daemon.onState(() => {
      stop();
      resolve();
    });
    daemon.check();
  });
}
