// This imports little, so that the daemon is reached and asked while the app is being compiled.

// First, since it takes the code out of the address that the routes are read from.
import "./rpc/access";
import { language, loadLanguage } from "./i18n";
import { list } from "./inbox/listing";
import { usePreferences } from "./inbox/preferences";
import { go, INBOX, useRoute, viewRoute } from "./inbox/route";
import { askAhead, call, daemon } from "./rpc";
import { openSocket } from "./rpc/access";
import { connectByWebSocket } from "./rpc/websocket";

// After that, the app is drawn without the answers.
const PATIENCE_MS = 250;

/** With these answers at hand the list is drawn once, and not again for each of them. */
async function askForInbox() {
  const route = useRoute.getState;
  const [current] = await Promise.all([
    route().workspace ? undefined : call("workspace.get", {}),
    askAhead("workspace.list", {}),
  ]);
  if (current && !route().workspace) go(viewRoute(current.slug), "replace");
  const { workspace, view, query, filters } = route();
  const isPlain = view === INBOX && !query && !filters.length;
  await Promise.all([
    // Any other view's query has to be looked up first.
    isPlain ? list({ workspace, scope: "", typed: "" }) : askAhead("view.list", { workspace }),
    askAhead("status.list", { workspace }),
    askAhead("label.list", { workspace }),
    askAhead("draft.list", {}),
  ]);
}

const translated = loadLanguage(usePreferences.getState().language ?? navigator.language);
document.documentElement.lang = language();
connectByWebSocket(daemon, () => openSocket());
const asked = new Promise((done) => {
  setTimeout(done, PATIENCE_MS);
  // After a failure the app asks for itself, and says what is wrong.
  askForInbox().then(done, done);
});
Promise.all([import("./inbox/App"), translated, asked]).then(([app]) => app.drawApp());
