import { CircleAlert, CircleCheck, Info, type LucideIcon, TriangleAlert } from "lucide-react";
import { type ReactNode, startTransition, useEffect, useState } from "react";
import { t } from "../i18n";
import { Button, classes } from "./Button";
import { type Action, explain } from "./errors";
import { Spinner } from "./Spinner";

interface EmptyProps {
  icon?: LucideIcon;
  title: string;
  text?: ReactNode;
  className?: string;
  /** Buttons. */
  children?: ReactNode;
}

export function Empty({ icon: Icon, title, text, className, children }: EmptyProps) {
  return (
    <div className={classes("state", className)}>
      {Icon && <Icon aria-hidden />}
      <strong>{title}</strong>
      {text && <p>{text}</p>}
      {children && <div className="state-actions">{children}</div>}
    </div>
  );
}

export function Loading() {
  return (
    <div className="state loading muted">
      <span>
        <Spinner label={t("Loading…")} />
      </span>
    </div>
  );
}

/** False until the component has been on screen for a frame. */
export function useLater(): boolean {
  const [isDue, setDue] = useState(false);
  useEffect(() => {
    const frame = requestAnimationFrame(() => setTimeout(startTransition, 0, () => setDue(true)));
    return () => cancelAnimationFrame(frame);
  }, []);
  return isDue;
}

/** Controls are slow to draw, so they come a frame after what there is to read. Keep their place. */
export function Later({ children }: { children: ReactNode }) {
  return useLater() && children;
}

export function Failure({
  error,
  title,
  onRetry,
}: {
  error: unknown;
  title?: string;
  onRetry?: () => void;
}) {
  const { text, action } = explain(error);
  return (
    <Empty
      icon={CircleAlert}
      className="failure"
      title={title ?? t("This could not be loaded")}
      text={<span role="alert">{text}</span>}
    >
      {action && (
        <Button variant="primary" onPress={action.run}>
          {action.label}
        </Button>
      )}
      {onRetry && <Button onPress={onRetry}>{t("Try again")}</Button>}
    </Empty>
  );
}

const TONES = { info: Info, success: CircleCheck, warning: TriangleAlert, danger: CircleAlert };

export type Tone = keyof typeof TONES;

export function Notice({
  tone = "info",
  action,
  actions,
  children,
}: {
  tone?: Tone;
  action?: Action;
  /** Other buttons. */
  actions?: ReactNode;
  children: ReactNode;
}) {
  const Icon = TONES[tone];
  return (
    <div className={classes("notice", tone)} role={tone === "danger" ? "alert" : "status"}>
      <Icon aria-hidden />
      <div>{children}</div>
      {action && (
        <Button small onPress={action.run}>
          {action.label}
        </Button>
      )}
      {actions}
    </div>
  );
}
