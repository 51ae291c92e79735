import { CircleAlert, CircleCheck, Stethoscope, TriangleAlert } from "lucide-react";
import { useState } from "react";
import { t, tn } from "../i18n";
import { call, useQuery } from "../rpc";
import { Button, confirm } from "../ui";
import { act, part } from "./data";
import { Group, Row, Rows } from "./parts";

const LEVELS = { problem: CircleAlert, warning: TriangleAlert, ok: CircleCheck };

export function Doctor() {
  // Asking a model costs money, so that waits for the button.
  const [runs, setRuns] = useState(0);
  return (
    <Group
      title={t("Health")}
      text={t("A full check also asks each model for one word, and starts each source.")}
      action={
        <Button icon={Stethoscope} onPress={() => setRuns(runs + 1)}>
          {t("Run a full check")}
        </Button>
      }
    >
      <Findings key={runs} offline={runs === 0} />
    </Group>
  );
}

function Findings({ offline }: { offline: boolean }) {
  const names = { problem: t("Problem"), warning: t("Warning"), ok: t("Fine") };
  const checks: Record<string, string> = {
    disk: t("Disk"),
    models: t("Models"),
    permissions: t("Permissions"),
    sandbox: t("Sandbox"),
    service: t("Service"),
    sessions: t("Sessions"),
    settings: t("Settings"),
    socket: t("Socket"),
    sources: t("Sources"),
    watcher: t("Watcher"),
  };
  const query = useQuery("daemon.doctor", { offline });
  const [repaired, setRepaired] = useState<string[]>([]);
  async function repair(sessionIds: string[]) {
    const body = t("Unreadable lines move to a file beside the session's. Nothing is destroyed.");
    const title = tn("Repair {count} session?", "Repair {count:,} sessions?", sessionIds.length);
    if (!(await confirm({ title, action: t("Repair"), body }))) return;
    for (const sessionId of sessionIds) {
      await call("session.repair", { sessionId });
      // A new check would ask the models again.
      setRepaired((others) => [...others, sessionId]);
    }
  }
  const worstFirst = part(query, ({ findings }) =>
    Object.keys(LEVELS).flatMap((level) => findings.filter((each) => each.level === level)),
  );
  return (
    <Rows of={worstFirst}>
      {({ check, level, text, fix, damaged }) => {
        const left = damaged.filter((each) => !repaired.includes(each));
        const state = damaged.length && !left.length ? "ok" : level;
        const Icon = LEVELS[state];
        const lead = <Icon className={`settings-${state}`} role="img" aria-label={names[state]} />;
        return (
          <Row
            key={check + text}
            lead={lead}
            title={checks[check] ?? check}
            detail={
              state === level
                ? text
                : tn("Repaired {count} session.", "Repaired {count:,} sessions.", damaged.length)
            }
            problem={damaged.length ? null : fix}
          >
            {left.length > 0 && (
              <Button small onPress={() => act(() => repair(left))}>
                {t("Repair")}
              </Button>
            )}
          </Row>
        );
      }}
    </Rows>
  );
}
