// What is being written in each session. The daemon keeps the text, and other clients share it.
import { create } from "zustand";
import { t } from "../i18n";
import { call, Disconnected, daemon, errorText, sessionOf, type Upload } from "../rpc";
import { base64, MOST_MEGABYTES } from "../ui";

const SAVE_GAP_MS = 200;

export interface Attached {
  key: string;
  name: string;
  file?: File;
  /** Absent until the file has been read and checked. */
  upload?: Upload;
  problem?: string | null;
  remark?: string;
}

interface Draft {
  text: string;
  files: Attached[];
  /** The daemon's text. Nothing is saved before that is known, lest it overwrite a draft. */
  stored?: string;
  isSending?: boolean;
  /** A message that got no reply, and may have been stored. Sending it again uses the same id. */
  unconfirmed?: Sent;
}

interface Sent {
  messageId: string;
  content: string;
  files: Attached[];
}

const EMPTY: Draft = { text: "", files: [] };
export const useDrafts = create<Record<string, Draft>>(() => ({}));
const saving = new Map<string, Promise<unknown>>();
const newId = () => crypto.randomUUID().replaceAll("-", "").slice(0, 16);
const author = `page-${newId()}`;

export const draftOf = (sessionId: string): Draft => useDrafts.getState()[sessionId] ?? EMPTY;
export const useDraft = (sessionId: string): Draft => useDrafts((all) => all[sessionId] ?? EMPTY);
export const isSaved = ({ text, stored = "" }: Draft) => text === stored;

export function changeDraft(sessionId: string, change: Partial<Draft>): void {
  useDrafts.setState({ [sessionId]: { ...draftOf(sessionId), ...change } });
  save(sessionId);
}

/** Takes the daemon's text. Whatever was typed here and not yet saved stays, after it. */
export function receiveDraft(sessionId: string, stored: string, messages: { id: string }[] = []) {
  const draft = draftOf(sessionId);
  const isNews = stored !== draft.stored && !draft.text.includes(stored);
  const merged = isNews ? [stored, draft.text].filter(Boolean).join("\n") : draft.text;
  const arrived = messages.some((each) => each.id === draft.unconfirmed?.messageId);
  const next = { ...draft, stored, text: isSaved(draft) ? stored : merged };
  changeDraft(sessionId, arrived && draft.unconfirmed ? after(next, draft.unconfirmed) : next);
}

async function save(sessionId: string): Promise<void> {
  const draft = draftOf(sessionId);
  if (isSaved(draft) || draft.stored === undefined || draft.isSending) return;
  if (saving.has(sessionId)) return;
  const saved = call("draft.set", { sessionId, text: draft.text, author }).then(
    () => true,
    () => false,
  );
  saving.set(sessionId, saved);
  if (await saved) await new Promise((resolve) => setTimeout(resolve, SAVE_GAP_MS));
  saving.delete(sessionId);
  if ((await saved) && draftOf(sessionId).text !== draft.text) save(sessionId);
}

/** The text stays in the box until the daemon has stored the message. */
export async function sendDraft(sessionId: string, options: { steer: boolean }): Promise<void> {
  const { text: content, files, unconfirmed } = draftOf(sessionId);
  const isRetry = unconfirmed?.content === content && unconfirmed.files === files;
  const sent = { messageId: isRetry ? unconfirmed.messageId : `msg_${newId()}`, content, files };
  changeDraft(sessionId, { isSending: true });
  try {
    await saving.get(sessionId);
    const attachments = files.flatMap((each) => each.upload ?? []);
    const { messageId } = sent;
    await call("turn.start", { sessionId, content, messageId, attachments, ...options });
    changeDraft(sessionId, { ...after(draftOf(sessionId), sent), isSending: false });
  } catch (error) {
    const unconfirmed = error instanceof Disconnected ? sent : undefined;
    changeDraft(sessionId, { isSending: false, unconfirmed });
    throw error;
  }
}

/** What was typed or attached while the message was on its way. */
function after(draft: Draft, { content, files }: Sent): Draft {
  return {
    ...draft,
    text: draft.text.startsWith(content) ? draft.text.slice(content.length) : draft.text,
    files: draft.files.filter((each) => !files.includes(each)),
    unconfirmed: undefined,
  };
}

export function moveDraft(from: string, to: string): void {
  const { text, files } = draftOf(from);
  changeDraft(to, { text, files });
  changeDraft(from, EMPTY);
}

/** Each is checked now, so that a file which cannot be sent says so before the message is written. */
export async function attach(sessionId: string, source: File | Upload): Promise<void> {
  const file = source instanceof File ? source : undefined;
  const added: Attached = { key: newId(), name: source.name ?? "", file };
  const files = [...draftOf(sessionId).files, added];
  changeDraft(sessionId, { files });
  let checked: Partial<Attached>;
  try {
    const bytes = files.reduce((sum, each) => sum + ((!each.problem && each.file?.size) || 0), 0);
    if (bytes > MOST_MEGABYTES * 2 ** 20)
      throw new Error(
        t("{name} does not fit: a message from this page holds {size} MB. Name its path instead.", {
          name: added.name,
          size: MOST_MEGABYTES,
        }),
      );
    const upload = file ? { name: file.name, data: await base64(file) } : (source as Upload);
    checked = {
      upload,
      ...(await call("file.check", { attachments: [upload] }).catch(unchecked)).files[0],
    };
  } catch (error) {
    checked = { problem: errorText(error) };
  }
  changeDraft(sessionId, {
    files: draftOf(sessionId).files.map((each) =>
      each === added ? { ...each, ...checked } : each,
    ),
  });
}

/** Sending checks it again. */
function unchecked(error: unknown) {
  if (error instanceof Disconnected) return { files: [] };
  throw error;
}

daemon.onEvent((event) => {
  const sessionId = sessionOf(event);
  if (!(sessionId in useDrafts.getState())) return;
  if (event.type === "session.deleted") useDrafts.setState({ [sessionId]: EMPTY });
  if (event.type !== "draft.updated") return;
  if (event.author === author) changeDraft(sessionId, { stored: event.text });
  else receiveDraft(sessionId, event.text);
});

addEventListener("beforeunload", (event) => {
  const drafts = Object.entries(useDrafts.getState());
  for (const [sessionId, draft] of drafts)
    if (!isSaved(draft) && !draft.isSending)
      call("draft.set", { sessionId, text: draft.text, author }).catch(() => {});
  const isOffline = daemon.state !== "connected";
  if (drafts.some(([, each]) => each.files.length > 0 || (isOffline && !isSaved(each))))
    event.preventDefault();
});
