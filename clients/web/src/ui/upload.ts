import { t } from "../i18n";

// A request holds 64 MB, and base64 adds a third.
export const MOST_MEGABYTES = 45;

export function base64(file: File): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).split(";base64,")[1] ?? "");
    reader.onerror = () =>
      reject(
        new Error(t("{name} cannot be read. A folder cannot be attached.", { name: file.name })),
      );
    reader.readAsDataURL(file);
  });
}
