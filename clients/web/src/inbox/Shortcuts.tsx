import { useLayoutEffect } from "react";
import { t } from "../i18n";
import { Dialog, isComposing, show } from "../ui";
import { focusOn } from "./focus";
import { startSession } from "./newSession";
import { closeSession, go, SETTINGS, useRoute, viewRoute } from "./route";
import { select, selection } from "./selection";

export const COMMAND = /Mac|iPhone|iPad/.test(navigator.userAgent) ? "⌘" : "Ctrl";

function reach(selector: string) {
  const { workspace, view } = useRoute.getState();
  if (view === SETTINGS) go(viewRoute(workspace));
  else if (!document.querySelector(".list-pane")?.clientWidth) closeSession();
  focusOn(selector);
}

/** The keys that work wherever the focus is. The list has its own. */
export function useShortcuts(): void {
  // So that they work from the first frame.
  useLayoutEffect(() => {
    function onKey(event: KeyboardEvent) {
      const target = event.target as Element;
      if (event.defaultPrevented || isComposing(event) || event.altKey) return;
      if (target.closest("[role$=dialog], [role=menu], [role=listbox]")) return;
      const hasCommand = event.ctrlKey || event.metaKey;
      const isPlain = !hasCommand && !target.closest("input, textarea, select, [contenteditable]");
      if (hasCommand ? event.key === "k" : isPlain && event.key === "/") reach(".search input");
      else if (isPlain && event.key === "n") startSession();
      else if (isPlain && ["?", "？"].includes(event.key)) showShortcuts();
      else if (event.key === "Escape" && useRoute.getState().view !== SETTINGS) {
        if (selection().length) select([]);
        reach(".sessions");
      } else return;
      event.preventDefault();
    }
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);
}

export function showShortcuts(): void {
  const click = t("click");
  const groups: [string, [string, ...string[]][]][] = [
    [
      t("Anywhere"),
      [
        [t("New session"), "N"],
        [t("Search"), "/", `${COMMAND} K`],
        [t("Back to the list"), "Esc"],
        [t("Keyboard shortcuts"), "?"],
      ],
    ],
    [
      t("In the list"),
      [
        [t("Move up and down"), "↓ ↑", "J K"],
        [t("Open"), "Enter"],
        [t("Select one by one"), t("Space"), `${COMMAND} ${click}`],
        [t("Select a range"), "Shift ↓ ↑", `Shift ${click}`],
        [t("Select all"), `${COMMAND} A`],
        [t("Clear the selection"), "Esc"],
      ],
    ],
    [
      t("On a session or a selection in the list"),
      [
        [t("Session menu"), "M"],
        [t("Flag"), "F"],
        [t("Status"), "S"],
        [t("Labels"), "L"],
        [t("Mark as unread"), "U"],
        [t("Rename"), "R"],
        [t("Fork"), "B"],
        [t("Send to a workspace"), "T"],
        [t("Export"), "X"],
        [t("Archive"), "E"],
        [t("Delete"), "D"],
      ],
    ],
  ];
  show((close) => (
    <Dialog wide title={t("Keyboard shortcuts")} onClose={() => close()}>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <div className="shortcuts" tabIndex={0}>
        {groups.map(([title, rows]) => (
          <section key={title}>
            <h3>{title}</h3>
            <dl>
              {rows.map(([what, ...keys]) => (
                <div key={what}>
                  <dt>{what}</dt>
                  <dd>
                    {keys.map((each) => (
                      <kbd key={each} className="keys">
                        {each}
                      </kbd>
                    ))}
                  </dd>
                </div>
              ))}
            </dl>
          </section>
        ))}
      </div>
    </Dialog>
  ));
}
