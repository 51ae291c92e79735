import { useQuery } from "../rpc";
import { MenuItem, type MenuItemProps } from "../ui";

/** An item that makes a worktree. Where none can be made it is disabled, so that no other item moves. */
export function WorktreeItem({ directory, ...item }: MenuItemProps & { directory: string }) {
  const problem = useQuery("worktree.check", { directory }).data?.problem;
  return <MenuItem {...item} isDisabled={!!problem} />;
}
