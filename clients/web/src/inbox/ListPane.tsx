import { Inbox, Search, SearchX, SquarePen, Tag, X } from "lucide-react";
import { type KeyboardEvent, memo, type ReactNode, useEffect, useState } from "react";
import { useShallow } from "zustand/react/shallow";
import { language, t } from "../i18n";
import type { View, Workspace } from "../rpc";
import { Button, Empty, Failure, IconButton, isComposing, Later, Loading } from "../ui";
import { FilterChips, FilterMenu } from "./Filters";
import { focusOn, writeIn } from "./focus";
import { list, refresh, useListing } from "./listing";
import { startSession } from "./newSession";
import type { Organising } from "./organising";
import { go, INBOX, openSettings, useRoute, viewRoute } from "./route";
import { openRow, SessionList } from "./SessionList";
import { COMMAND } from "./Shortcuts";
import { VIEW_ICONS } from "./Sidebar";
import { select } from "./selection";

interface ListPaneProps {
  views: View[] | undefined;
  workspaces: Workspace[];
  organising: Organising;
  /** The button for the sidebar, where that is hidden. */
  drawer: ReactNode;
}

export const ListPane = memo(function ListPane(props: ListPaneProps) {
  const { views, workspaces, organising, drawer } = props;
  const [workspace, id, query, filters, project] = useRoute(
    useShallow(
      (route) => [route.workspace, route.view, route.query, route.filters, route.project] as const,
    ),
  );
  const view = views?.find((each) => each.id === id);
  // The inbox need not wait to be told its query.
  const viewQuery = id === INBOX ? "" : view?.query;
  const scope = viewQuery === undefined ? undefined : [viewQuery, ...filters].join(" ");
  const typed = query.trimStart();

  useEffect(() => {
    list(scope === undefined ? undefined : { workspace, scope, typed, project });
    return () => {
      select([]);
      list(undefined);
    };
  }, [workspace, scope, typed, project]);

  // Its label or status was renamed or deleted.
  useEffect(() => void (views && !view && go({ view: INBOX }, "replace")), [views, view]);

  const isBehind = useListing(({ source }) => source?.typed !== typed || source.scope !== scope);
  const filtering = { views: views ?? [], workspaces };
  return (
    <section className="list-pane" aria-label={t("Session list")} aria-busy={isBehind}>
      <div className="bar">
        {drawer}
        <h2 className="truncate">{view?.title ?? t("Inbox")}</h2>
        <Count />
        <Later>
          <FilterMenu {...filtering} />
        </Later>
        {drawer && (
          <IconButton
            icon={SquarePen}
            label={t("New session")}
            keys="N"
            onPress={() => startSession()}
          />
        )}
      </div>
      <SearchField view={view} />
      <FilterChips {...filtering} />
      <Content view={view}>
        <SessionList workspaces={workspaces} organising={organising} />
      </Content>
    </section>
  );
});

function Count() {
  const { source, rows, total, cursor, isPartial, error } = useListing();
  const exact = rows.filter((row) => !row.hit?.isClose).length;
  const found = t("{count} found", {
    count: `${exact}${cursor && exact === rows.length ? "+" : ""}`,
  });
  // Close matches have a heading of their own, and "0 found" above them would read as a failure.
  const count = source?.typed ? exact > 0 && found : total ? total.toLocaleString(language()) : "";
  return (
    <span className="list-count" role="status">
      {!error && count} {isPartial && t("still indexing…")}
    </span>
  );
}

function SearchField({ view }: { view?: View }) {
  const query = useRoute((route) => route.query);
  // What an input method has not yet turned into words is not searched for.
  const [composing, setComposing] = useState<string>();
  const [opensFirst, setOpensFirst] = useState(false);
  const { source, rows } = useListing();

  useEffect(() => {
    if (!opensFirst || source?.typed !== query.trimStart()) return;
    setOpensFirst(false);
    const [first] = rows;
    // React cannot draw at once from within an effect.
    if (first) queueMicrotask(() => writeIn(() => openRow(first)));
  }, [opensFirst, source, rows, query]);

  function search(text: string) {
    setComposing(undefined);
    setOpensFirst(false);
    go({ query: text }, "typing");
  }

  function onKey(event: KeyboardEvent) {
    if (isComposing(event.nativeEvent)) return;
    if (event.key === "Enter") setOpensFirst(true);
    else if (event.key === "ArrowDown") focusOn(".sessions");
    else if (event.key === "Escape" && query) search("");
    else return;
    event.preventDefault();
  }

  return (
    <search className="search">
      <Search aria-hidden />
      <input
        type="search"
        className="input"
        aria-label={t("Search")}
        placeholder={
          view && view.id !== INBOX
            ? t("Search in {view}", { view: view.title })
            : t("Search all workspaces")
        }
        spellCheck={false}
        value={composing ?? query}
        onChange={({ nativeEvent, target }) =>
          (nativeEvent as InputEvent).isComposing
            ? setComposing(target.value)
            : search(target.value)
        }
        onCompositionEnd={(event) => search(event.currentTarget.value)}
        onKeyDown={onKey}
      />
      {query ? (
        <IconButton
          small
          icon={X}
          label={t("Clear the search")}
          onPress={() => {
            search("");
            focusOn(".search input");
          }}
        />
      ) : (
        <kbd className="keys" aria-hidden>
          {COMMAND} K
        </kbd>
      )}
    </search>
  );
}

function Content({ view, children }: { view?: View; children: ReactNode }) {
  const { source, rows, error, isPartial } = useListing();
  const { workspace, view: id, query, filters } = useRoute();
  if (source?.workspace !== workspace || (isPartial && !rows.length)) return <Loading />;
  if (error) return <Failure error={error} onRetry={refresh} />;
  if (rows.length) return children;

  if (source.typed || filters.length) {
    const isNarrowed = id !== INBOX || filters.length > 0;
    return (
      <Empty
        icon={SearchX}
        title={t("Nothing matches")}
        text={
          isNarrowed
            ? t("Only this view was searched, with its filters.")
            : t("Try other words, or fewer.")
        }
      >
        {isNarrowed && (
          <Button onPress={() => go({ ...viewRoute(workspace), query })}>
            {query ? t("Search everything") : t("Show all sessions")}
          </Button>
        )}
      </Empty>
    );
  }
  const icon = VIEW_ICONS[id] ?? (view?.group === "label" ? Tag : Inbox);
  if (id === INBOX) {
    return (
      <Empty
        icon={icon}
        title={t("No sessions yet")}
        text={t("Start one, or bring in your history from other agents.")}
      >
        <Button variant="primary" onPress={() => startSession()}>
          {t("New session")}
        </Button>
        <Button onPress={() => openSettings("history")}>{t("Import history")}</Button>
      </Empty>
    );
  }
  const advice: Record<string, [string, string] | undefined> = {
    attention: [t("Nothing needs you"), t("Approvals, failed turns and conflicts gather here.")],
    flagged: [t("Nothing is flagged"), t("Flag a session in its menu to keep it here.")],
    unread: [
      t("You have read everything"),
      t("A session is unread when a turn has ended out of view."),
    ],
    archived: [
      t("Nothing is archived"),
      t("Archiving puts a session away, and search still finds it."),
    ],
  };
  const [title, text] = advice[id] ?? [
    t("No sessions here"),
    t("A session's menu sets its status and labels."),
  ];
  return <Empty icon={icon} title={title} text={text} />;
}
