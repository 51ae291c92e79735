import { Archive, ChevronLeft, Ellipsis, Flag } from "lucide-react";
import { t } from "../i18n";
import type { Session } from "../rpc";
import { Button, classes, IconButton, Later, Menu, Pill } from "../ui";
import { ActionItems, rename } from "./actions";
import { actionsOn } from "./menus";
import { StatusIcon, useOrganising } from "./organising";
import { closeSession } from "./route";
import { titleOf } from "./words";

export function BackButton() {
  return (
    <IconButton
      className="back"
      icon={ChevronLeft}
      label={t("Back to the list")}
      onPress={() => closeSession()}
    />
  );
}

export function SessionHeader({ session }: { session: Session }) {
  return (
    <div className="session-header">
      <BackButton />
      <h2 className="truncate" title={titleOf(session)} onDoubleClick={() => rename(session)}>
        {titleOf(session)}
      </h2>
      {session.isArchived && <Pill icon={Archive}>{t("Archived")}</Pill>}
      <Later>
        <Controls session={session} />
      </Later>
    </div>
  );
}

function Controls({ session }: { session: Session }) {
  const { statuses } = useOrganising(session.workspace);
  const groups = actionsOn([session]);
  const action = (id: string) => groups.flat().find((each) => each.id === id);
  const status =
    statuses.find((each) => each.id === session.sessionStatus)?.label ?? session.sessionStatus;
  return (
    <>
      <Menu
        placement="bottom end"
        trigger={<IconButton icon={Ellipsis} label={t("Session menu")} />}
      >
        <ActionItems groups={groups} />
      </Menu>
      <span className="spacer" />
      <Menu
        trigger={
          <Button small variant="quiet" className="roomy">
            <StatusIcon id={session.sessionStatus} statuses={statuses} />
            {status ?? t("No status")}
          </Button>
        }
      >
        {action("status")?.items}
      </Menu>
      <IconButton
        icon={Flag}
        className={classes("roomy", session.isFlagged && "flagged")}
        label={action("flag")?.label ?? ""}
        onPress={action("flag")?.run}
      />
    </>
  );
}
