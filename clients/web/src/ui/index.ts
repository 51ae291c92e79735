import "./theme.css";
import "./kit.css";
import "./states.css";

export { Button, classes, IconButton, Tooltip } from "./Button";
export { Dialog } from "./Dialog";
export { download } from "./download";
export { type Action, explain, offerRemedies } from "./errors";
export { FileDrop } from "./FileDrop";
export { Checkbox, type Option, Select, TextField } from "./fields";
export { isComposing, isTouchScreen } from "./input";
export {
  ContextMenu,
  Menu,
  MenuItem,
  type MenuItemProps,
  MenuSection,
  MenuSeparator,
  type Point,
  Submenu,
} from "./Menu";
export { confirm, Overlays, prompt, show, toast, toastError } from "./overlays";
export { cssColor, Pill, tinted } from "./Pill";
export { Spinner } from "./Spinner";
export { Empty, Failure, Later, Loading, Notice, useLater } from "./states";
export { relativeTime, Time, useMinute } from "./time";
export { base64, MOST_MEGABYTES } from "./upload";
