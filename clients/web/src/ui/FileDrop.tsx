import { Upload } from "lucide-react";
import { useEffect, useState } from "react";
import { t } from "../i18n";
import { Empty } from "./states";

/** Anywhere in the window, since the browser would leave the page for a file dropped beside the target. */
export function FileDrop({ title, onDrop }: { title?: string; onDrop: (files: File[]) => void }) {
  const [isDropping, setDropping] = useState(false);
  useEffect(() => {
    function onDrag(event: DragEvent) {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      setDropping(
        event.type === "dragover" || (event.type === "dragleave" && !!event.relatedTarget),
      );
      if (event.type === "drop") onDrop([...event.dataTransfer.files]);
    }
    const listening = new AbortController();
    for (const type of ["dragover", "dragleave", "drop"] as const)
      addEventListener(type, onDrag, { signal: listening.signal });
    return () => listening.abort();
  }, [onDrop]);
  return (
    isDropping && (
      <Empty className="drop" icon={Upload} title={title ?? t("Drop files to attach them")} />
    )
  );
}
