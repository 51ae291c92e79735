import { History as HistoryIcon, Import } from "lucide-react";
import { useState } from "react";
import { baseName } from "../conversation/paths";
import { t, tn } from "../i18n";
import { call, type Result, useEvents } from "../rpc";
import { Button, base64, FileDrop, MOST_MEGABYTES, Pill } from "../ui";
import { absolute, act, attempt, type Outcome, part, useOutcomes, useSetting } from "./data";
import { edit } from "./form";
import { Group, Row, Rows, Said, type SectionProps } from "./parts";

const MOST_REMARKS = 5;

export function Histories({ workspace }: SectionProps) {
  const query = useSetting("import.discover", {});
  const byHand = useOutcomes((all) => all[`import ${workspace}`]);
  const [progress, setProgress] = useState<{ done: number; total: number }>();
  useEvents((event) => event.type === "progress" && event.job === "import" && setProgress(event));

  const rows = part(query, ({ folders, followed }) => {
    const paths = followed.filter((each) => each.workspace === workspace).map(({ path }) => path);
    const others = paths.filter((path) => !folders.some((folder) => folder.path === path));
    return [
      ...folders.map(({ name, path, count }) => ({
        title: name,
        detail: `${tn("{count} conversation", "{count:,} conversations", count)} · ${path}`,
        path,
      })),
      ...others.map((path) => ({ title: baseName(path), detail: path, path })),
    ].map((row) => ({ ...row, isFollowed: paths.includes(row.path) }));
  });

  function toggle(path: string, isFollowed: boolean) {
    const id = `import ${workspace} ${path}`;
    useOutcomes.setState({ [id]: undefined });
    if (isFollowed) act(() => call("import.unfollow", { workspace, path }));
    else bringIn(id, "import.follow", workspace, path);
  }

  return (
    <Group
      title={t("Histories")}
      text={t(
        "Other agents' conversations appear in the inbox as they happen. Their files are only read. Drop an export here to import it.",
      )}
      action={
        <Button icon={Import} onPress={() => importByHand(workspace)}>
          {t("Import…")}
        </Button>
      }
    >
      <FileDrop
        title={t("Drop exports to import them")}
        onDrop={(files) => importDropped(workspace, files)}
      />
      {byHand && <Said {...byHand} />}
      <Rows of={rows} empty={t("No other agent's history was found on this machine.")}>
        {({ path, isFollowed, ...row }) => (
          <Row
            key={path}
            {...row}
            icon={HistoryIcon}
            marks={isFollowed && <Pill color="var(--success)">{t("Following")}</Pill>}
            outcome={`import ${workspace} ${path}`}
          >
            <Button small onPress={() => toggle(path, isFollowed)}>
              {isFollowed ? t("Stop following") : t("Follow")}
            </Button>
          </Row>
        )}
      </Rows>
      {progress && progress.done < progress.total && (
        <progress aria-label={t("Importing…")} value={progress.done} max={progress.total} />
      )}
    </Group>
  );
}

function importByHand(workspace: string) {
  edit({
    title: t("Import conversations"),
    text: t(
      "From a data export of ChatGPT or Claude.ai, an agent's transcripts, or an archive of Zero Works.",
    ),
    action: t("Import"),
    values: { path: "", how: "once" },
    fields: () => [
      {
        name: "path",
        label: t("A file, or a folder to search"),
        kind: "path",
        suffixes: [".zip", ".json", ".jsonl"],
        isRequired: true,
      },
      {
        name: "how",
        label: t("When"),
        options: [
          { value: "once", label: t("Only now") },
          { value: "follow", label: t("Now, and whenever it changes") },
        ],
      },
    ],
    async run({ path, how }) {
      const method = how === "once" ? "session.import" : "import.follow";
      bringIn(`import ${workspace}`, method, workspace, await absolute(path));
    },
  });
}

export function importDropped(workspace: string, files: File[]) {
  attempt(`import ${workspace}`, t("Importing…"), async () => {
    const large = files.find(({ size }) => size > MOST_MEGABYTES * 2 ** 20);
    if (large)
      throw new Error(
        t("{name} is over {size} MB. Pick it with “Import…” instead.", {
          name: large.name,
          size: MOST_MEGABYTES,
        }),
      );
    const results = [];
    for (const file of files)
      results.push(
        await call("import.upload", { workspace, name: file.name, data: await base64(file) }),
      );
    return outcomeOf(results, baseName);
  });
}

function bringIn(
  id: string,
  method: "session.import" | "import.follow",
  workspace: string,
  path: string,
): void {
  attempt(id, t("Importing…"), async () => outcomeOf([await call(method, { workspace, path })]));
}

function outcomeOf(results: Result<"session.import">[], nameOf = (path: string) => path): Outcome {
  const remarks = results.flatMap(({ skipped, incomplete }) => [
    ...skipped.filter((each) => !each.isKnown),
    ...incomplete,
  ]);
  const count = results.reduce((sum, each) => sum + each.sessions.length + each.updated.length, 0);
  const details = remarks
    .slice(0, MOST_REMARKS)
    .map(({ path, reason }) => t("{name}: {text}", { name: nameOf(path), text: reason }));
  if (remarks.length > MOST_REMARKS)
    details.push(t("And {count:,} more.", { count: remarks.length - MOST_REMARKS }));
  return {
    tone: remarks.length ? "warning" : "success",
    text: count
      ? tn("Imported {count} session.", "Imported {count:,} sessions.", count)
      : t("Nothing new was found."),
    details,
  };
}
