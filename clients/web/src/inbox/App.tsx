import "../ui";
import { useEffect, useState } from "react";
import { I18nProvider } from "react-aria-components";
import { createRoot } from "react-dom/client";
import { HostContext } from "../conversation/host";
import { language, t } from "../i18n";
import { forgetAhead, useQuery } from "../rpc";
import { Failure, Overlays, offerRemedies } from "../ui";
import { Boundary, onNeed } from "./Boundary";
import { Connecting, ConnectionBanner } from "./Connection";
import { host } from "./host";
import { Inbox } from "./Inbox";
import { go, openSettings, useRoute, viewRoute } from "./route";
import "./inbox.css";
import "./list.css";

const FirstRun = onNeed(() => import("../settings/FirstRun"));

const ANY_SESSION = { query: "is:any", limit: 1 };

offerRemedies(({ action }) => {
  if (action === "add_model") return { label: t("Add a model"), run: () => openSettings("models") };
  if (action === "edit_connection")
    return { label: t("Edit the connection"), run: () => openSettings("models") };
  return undefined;
});

export function drawApp(): void {
  createRoot(document.getElementById("root") as Element).render(<App />);
}

function App() {
  useEffect(forgetAhead, []);
  return (
    <I18nProvider locale={language()}>
      <HostContext value={host}>
        <Boundary>
          <Home />
        </Boundary>
        <Overlays />
      </HostContext>
    </I18nProvider>
  );
}

/** True from the moment that the home is seen to be empty, until the person has finished. */
function useFirstRun(): [boolean, () => void] {
  const [state, setState] = useState<"unknown" | "running" | "done">("unknown");
  const sessions = useQuery("session.list", state === "unknown" ? ANY_SESSION : null).data?.total;
  const models = useQuery("connection.list", sessions === 0 ? {} : null).data?.connections;
  const engines = useQuery("engine.list", models?.length === 0 ? {} : null).data?.engines;
  if (sessions || models?.length || engines) setState(engines?.length === 0 ? "running" : "done");
  return [state === "running", () => setState("done")];
}

function Home() {
  const slug = useRoute((route) => route.workspace);
  const { data, error, reload } = useQuery("workspace.list", {}, (event) =>
    event.type.startsWith("workspace."),
  );
  const workspace = data?.workspaces.find((each) => each.slug === slug);
  // The address names none, or one that was just made, or one that is gone.
  const named = useQuery("workspace.get", data && slug && !workspace ? { workspace: slug } : null);
  const current = useQuery("workspace.get", !slug || named.error ? {} : null);
  const fallback = current.isLoading ? undefined : current.data?.slug;
  useEffect(() => void (fallback && go(viewRoute(fallback), "replace")), [fallback]);
  const [isFirstRun, endFirstRun] = useFirstRun();

  if (!data || !workspace) {
    const failure = error ?? current.error;
    return (
      <main className="app">
        <h1 className="visually-hidden">Zero Works</h1>
        {failure ? (
          <Failure error={failure} onRetry={error ? reload : current.reload} />
        ) : (
          <Connecting />
        )}
      </main>
    );
  }
  return (
    <div className="app">
      <ConnectionBanner />
      {isFirstRun ? (
        <FirstRun workspace={workspace.slug} onDone={endFirstRun} />
      ) : (
        <Inbox workspace={workspace} workspaces={data.workspaces} />
      )}
    </div>
  );
}
