import {
  Component,
  type ComponentType,
  type ReactNode,
  Suspense,
  useEffect,
  useState,
} from "react";
import { t } from "../i18n";
import { Failure, Loading } from "../ui";

/** In place of React's `lazy`, which shows its fallback for 300 ms even if the part is there. */
export function onNeed<Props extends object>(
  load: () => Promise<{ default: ComponentType<Props> }>,
) {
  let Part: ComponentType<Props> | undefined;
  async function preload() {
    Part = (await load()).default;
  }
  function Needed(props: Props) {
    const [outcome, setOutcome] = useState<{ error?: unknown } | undefined>(Part && {});
    useEffect(() => {
      if (!outcome)
        preload().then(
          () => setOutcome({}),
          (error) => setOutcome({ error }),
        );
    }, [outcome]);
    if (outcome?.error) throw outcome.error;
    return Part ? <Part {...props} /> : <Loading />;
  }
  return Object.assign(Needed, { preload });
}

/** Around a part that loads on need. After an upgrade its old file is gone, and a reload mends that. */
export class Boundary extends Component<{ children: ReactNode }, { error?: unknown }> {
  override state: { error?: unknown } = {};

  static getDerivedStateFromError(error: unknown) {
    return { error };
  }

  override render() {
    const { error } = this.state;
    if (error)
      return (
        <Failure
          title={t("This could not be shown")}
          error={error}
          onRetry={() => location.reload()}
        />
      );
    return <Suspense fallback={<Loading />}>{this.props.children}</Suspense>;
  }
}
