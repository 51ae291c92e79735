// Written from `rpc.discover` by `make docs`.

export type SubscriberEvent =
  | SessionCreated
  | SessionUpdated
  | SessionDeleted
  | DraftChanged
  | SessionConflict
  | MessageAdded
  | MessageUpdated
  | MessageDelta
  | ReasoningDelta
  | OutputDelta
  | BackgroundUpdated
  | TurnStarted
  | TurnNotice
  | TurnEnded
  | ApprovalRequested
  | ApprovalResolved
  | WorkspaceChanged
  | ConnectionsChanged
  | Progress;
export type FollowerEvent =
  | SessionCreated
  | SessionUpdated
  | SessionDeleted
  | SessionReset
  | DraftChanged
  | SessionConflict
  | ShownMessageAdded
  | ShownMessageUpdated
  | MessageDelta
  | ReasoningDelta
  | OutputDelta
  | BackgroundUpdated
  | TurnStarted
  | TurnNotice
  | TurnEnded
  | ApprovalRequested
  | ApprovalResolved;

export interface Api {
  methods: Methods;
  SubscriberEvent: SubscriberEvent;
  FollowerEvent: FollowerEvent;
  ErrorData: ErrorData;
}
export interface Methods {
  "approval.answer": {
    params: {
      approvalId: string;
      allow: boolean;
      remember?: boolean;
      reason?: string | null;
    };
    result: Answered;
  };
  "approval.compare": {
    params: {
      approvalId: string;
    };
    result: Comparisons;
  };
  "approval.list": {
    params: {
      sessionId?: string | null;
    };
    result: Approvals;
  };
  "background.list": {
    params: {
      sessionId?: string | null;
    };
    result: BackgroundCommands;
  };
  "background.read": {
    params: {
      commandId: string;
      offset?: number;
    };
    result: BackgroundOutput;
  };
  "background.stop": {
    params: {
      commandId: string;
    };
    result: BackgroundCommand;
  };
  "client.configure": {
    params: {
      language: string;
      errorsOnly?: boolean;
    };
    result: Done;
  };
  "conflict.discard": {
    params: {
      sessionId: string;
      messageIds?: string[] | null;
    };
    result: Discarded;
  };
  "conflict.list": {
    params: {
      sessionId: string;
    };
    result: SetAside;
  };
  "conflict.restore": {
    params: {
      sessionId: string;
      messageIds?: string[] | null;
    };
    result: Restored;
  };
  "connection.add": {
    params: {
      slug: string;
      model?: string | null;
      contextWindow?: number | null;
      timeoutSeconds?: number | null;
      api?: ("anthropic" | "openai" | "openai-responses") | null;
      baseUrl?: string | null;
      apiKey?: string | null;
      proxy?: string | null;
      preset?: string | null;
    };
    result: Connection;
  };
  "connection.list": {
    params: {};
    result: ConnectionList;
  };
  "connection.models": {
    params: {
      api?: ("anthropic" | "openai" | "openai-responses") | null;
      baseUrl?: string | null;
      apiKey?: string | null;
      proxy?: string | null;
      preset?: string | null;
      slug?: string | null;
    };
    result: ModelList;
  };
  "connection.presets": {
    params: {};
    result: PresetList;
  };
  "connection.remove": {
    params: {
      slug: string;
    };
    result: Done;
  };
  "connection.test": {
    params: {
      slug: string;
    };
    result: Tested;
  };
  "connection.update": {
    params: {
      slug: string;
      model?: string | null;
      contextWindow?: number | null;
      timeoutSeconds?: number | null;
      api?: ("anthropic" | "openai" | "openai-responses") | null;
      baseUrl?: string | null;
      apiKey?: string | null;
      proxy?: string | null;
      isDefault?: boolean;
    };
    result: Connection;
  };
  "daemon.doctor": {
    params: {
      offline?: boolean;
    };
    result: Findings;
  };
  "daemon.flush": {
    params: {};
    result: Flushed;
  };
  "daemon.ping": {
    params: {};
    result: Pong;
  };
  "daemon.shutdown": {
    params: {
      waitForTurns?: boolean;
      ifIdle?: boolean;
    };
    result: Done;
  };
  "daemon.status": {
    params: {};
    result: DaemonStatus;
  };
  "directory.list": {
    params: {
      path: string;
      hidden?: boolean;
      suffixes?: string[];
    };
    result: Listing;
  };
  "directory.recent": {
    params: {
      workspace?: string | null;
      sessionId?: string | null;
    };
    result: Directories;
  };
  "draft.complete": {
    params: {
      sessionId: string;
      text: string;
    };
    result: Offers;
  };
  "draft.history": {
    params: {
      sessionId: string;
    };
    result: Prompts;
  };
  "draft.list": {
    params: {};
    result: Drafted;
  };
  "draft.parse": {
    params: {
      sessionId: string;
      text: string;
    };
    result: Parsed;
  };
  "draft.set": {
    params: {
      sessionId: string;
      text: string;
      author?: string | null;
    };
    result: Done;
  };
  "engine.add": {
    params: {
      slug: string;
      command?: string | null;
      args?: string[] | null;
      env?: {
        [k: string]: string;
      } | null;
      asks?: boolean | null;
      timeoutSeconds?: number | null;
      idleSeconds?: number | null;
    };
    result: Engine;
  };
  "engine.list": {
    params: {};
    result: EngineList;
  };
  "engine.remove": {
    params: {
      slug: string;
    };
    result: Done;
  };
  "engine.test": {
    params: {
      slug: string;
    };
    result: EngineTest;
  };
  "events.subscribe": {
    params: {
      sessionIds?: string[] | null;
    };
    result: Done;
  };
  "events.unsubscribe": {
    params: {};
    result: Done;
  };
  "file.check": {
    params: {
      attachments: Upload[];
    };
    result: CheckedFiles;
  };
  "file.complete": {
    params: {
      sessionId: string;
      prefix: string;
      limit?: number | null;
    };
    result: Completions;
  };
  "file.list": {
    params: {
      sessionId: string;
    };
    result: FileList;
  };
  "file.read": {
    params: {
      sessionId: string;
      path: string;
      offset?: number | null;
      length?: number | null;
    };
    result: FilePage;
  };
  "file.save": {
    params: {
      sessionId: string;
      path: string;
      to?: string | null;
    };
    result: SavedFile;
  };
  "file.view": {
    params: {
      path: string;
      offset?: number | null;
      length?: number | null;
      converted?: boolean;
    };
    result: FilePage;
  };
  "import.discover": {
    params: {
      claudeHome?: string | null;
      codexHome?: string | null;
      variables?: {
        [k: string]: string;
      };
    };
    result: Histories;
  };
  "import.follow": {
    params: {
      path: string;
      workspace?: string | null;
    };
    result: Imported;
  };
  "import.unfollow": {
    params: {
      path: string;
      workspace?: string | null;
    };
    result: Following;
  };
  "import.upload": {
    params: {
      name: string;
      data: string;
      workspace?: string | null;
    };
    result: Imported;
  };
  "instructions.get": {
    params: {
      workspace?: string | null;
    };
    result: Instructions;
  };
  "instructions.set": {
    params: {
      text: string;
      workspace?: string | null;
      previous?: string | null;
    };
    result: Instructions;
  };
  "label.create": {
    params: {
      name: string;
      workspace?: string | null;
      parent?: string | null;
      color?: string | null;
      valueType?: ("string" | "number" | "date") | null;
    };
    result: Label;
  };
  "label.delete": {
    params: {
      label: string;
      workspace?: string | null;
    };
    result: Updated;
  };
  "label.list": {
    params: {
      workspace?: string | null;
    };
    result: LabelList;
  };
  "label.update": {
    params: {
      label: string;
      workspace?: string | null;
      parent?: string | null;
      color?: string | null;
      valueType?: ("string" | "number" | "date") | null;
      name?: string | null;
    };
    result: Label;
  };
  "message.append": {
    params: {
      sessionId: string;
      messages: NewMessage[];
    };
    result: Appended;
  };
  "message.edit": {
    params: {
      sessionId: string;
      messageId: string;
    };
    result: Editing;
  };
  "message.list": {
    params: {
      sessionId: string;
      limit?: number;
      cursor?: string | null;
      around?: string | null;
    };
    result: MessagePage;
  };
  "message.page": {
    params: {
      sessionId: string;
      limit?: number;
      cursor?: string | null;
      around?: string | null;
    };
    result: ShownPage;
  };
  "rpc.discover": {
    params: {};
    result: OpenRpcDocument;
  };
  "session.changes": {
    params: {
      sessionId: string;
    };
    result: SessionChanges;
  };
  "session.compact": {
    params: {
      sessionId: string;
    };
    result: Compacted;
  };
  "session.create": {
    params: {
      workspace?: string | null;
      workingDirectory?: string | null;
      engine?: string | null;
      llmConnection?: string | null;
      model?: string | null;
      effort?: ("off" | "minimal" | "low" | "medium" | "high" | "xhigh" | "max") | null;
      agentMode?: ("agent" | "plan" | "chat") | null;
      permissionMode?: ("safe" | "ask" | "accept-edits" | "allow-all") | null;
      enabledSourceSlugs?: string[] | null;
      fallbackDirectory?: string | null;
      name?: string | null;
      isUnlisted?: boolean;
      worktree?: boolean;
    };
    result: Session;
  };
  "session.delete": {
    params: {
      sessionIds: string[];
      confirm?: boolean;
      ifUnused?: boolean;
    };
    result: Deleted;
  };
  "session.environment": {
    params: {
      sessionId: string;
    };
    result: Environment;
  };
  "session.export": {
    params: {
      sessionIds: string[];
      format?: "markdown" | "archive";
      path?: string | null;
      overwrite?: boolean;
    };
    result: Exported;
  };
  "session.find": {
    params: {
      sessionId: string;
      text: string;
    };
    result: MessageHits;
  };
  "session.follow": {
    params: {
      sessionId: string;
      limit?: number;
    };
    result: Snapshot;
  };
  "session.fork": {
    params: {
      sessionId: string;
      name?: string | null;
      atMessage?: string | null;
      worktree?: boolean;
    };
    result: Session;
  };
  "session.get": {
    params: {
      sessionId: string;
    };
    result: Session;
  };
  "session.import": {
    params: {
      path: string;
      workspace?: string | null;
    };
    result: Imported;
  };
  "session.last": {
    params: {
      directory: string;
      workspace?: string | null;
    };
    result: Session;
  };
  "session.list": {
    params: {
      workspace?: string | null;
      query?: string | null;
      limit?: number;
      cursor?: string | null;
    };
    result: SessionPage;
  };
  "session.relatives": {
    params: {
      sessionId: string;
    };
    result: Relatives;
  };
  "session.repair": {
    params: {
      sessionId: string;
    };
    result: Repair;
  };
  "session.repoint": {
    params: {
      from: string;
      to: string;
      workspace?: string | null;
      dryRun?: boolean;
    };
    result: Repointed;
  };
  "session.search": {
    params: {
      query: string;
      workspace?: string | null;
      limit?: number;
      cursor?: string | null;
      closeMatches?: boolean;
      asYouType?: boolean;
    };
    result: HitPage;
  };
  "session.transfer": {
    params: {
      sessionIds: string[];
      toWorkspace: string;
      dryRun?: boolean;
    };
    result: Transfers;
  };
  "session.unfollow": {
    params: {
      sessionId: string;
    };
    result: Done;
  };
  "session.update": {
    params: {
      sessionIds: string[];
      workingDirectory?: string | null;
      engine?: string | null;
      llmConnection?: string | null;
      model?: string | null;
      effort?: ("off" | "minimal" | "low" | "medium" | "high" | "xhigh" | "max") | null;
      agentMode?: ("agent" | "plan" | "chat") | null;
      permissionMode?: ("safe" | "ask" | "accept-edits" | "allow-all") | null;
      enabledSourceSlugs?: string[] | null;
      name?: string | null;
      isFlagged?: boolean | null;
      isArchived?: boolean | null;
      hasUnread?: boolean | null;
      sessionStatus?: string | null;
      addLabels?: string[] | null;
      removeLabels?: string[] | null;
    };
    result: Updated;
  };
  "setup.discover": {
    params: {
      workspace?: string | null;
      directory?: string | null;
      environment?: {
        [k: string]: string;
      };
    };
    result: Discovered;
  };
  "setup.import": {
    params: {
      ids: string[];
      workspace?: string | null;
      directory?: string | null;
      environment?: {
        [k: string]: string;
      };
    };
    result: Adopted;
  };
  "skill.add": {
    params: {
      path: string;
      workspace?: string | null;
      slug?: string | null;
    };
    result: SkillList;
  };
  "skill.list": {
    params: {
      workspace?: string | null;
    };
    result: SkillList;
  };
  "skill.remove": {
    params: {
      slug: string;
      workspace?: string | null;
    };
    result: Done;
  };
  "source.add": {
    params: {
      servers: {
        [k: string]: {} | unknown[] | string | number | boolean | null;
      };
      workspace?: string | null;
      directory?: string | null;
    };
    result: SourceList;
  };
  "source.lend": {
    params: {
      sessionId: string;
      servers: {
        [k: string]: {} | unknown[] | string | number | boolean | null;
      };
    };
    result: Lent;
  };
  "source.list": {
    params: {
      workspace?: string | null;
    };
    result: SourceList;
  };
  "source.remove": {
    params: {
      slug: string;
      workspace?: string | null;
    };
    result: Done;
  };
  "source.test": {
    params: {
      slug: string;
      workspace?: string | null;
    };
    result: SourceTest;
  };
  "status.create": {
    params: {
      label: string;
      workspace?: string | null;
      category?: ("open" | "closed") | null;
      color?: string | null;
      order?: number | null;
    };
    result: Status;
  };
  "status.delete": {
    params: {
      status: string;
      workspace?: string | null;
      moveTo?: string | null;
    };
    result: Updated;
  };
  "status.list": {
    params: {
      workspace?: string | null;
    };
    result: StatusList;
  };
  "status.update": {
    params: {
      status: string;
      workspace?: string | null;
      category?: ("open" | "closed") | null;
      color?: string | null;
      order?: number | null;
      label?: string | null;
    };
    result: Status;
  };
  "turn.cancel": {
    params: {
      sessionId: string;
      turnId?: string | null;
    };
    result: CancelledTurn;
  };
  "turn.changes": {
    params: {
      sessionId: string;
      turnId?: string | null;
      toUndo?: boolean;
    };
    result: TurnChanges;
  };
  "turn.compare": {
    params: {
      sessionId: string;
      path: string;
      turnId?: string | null;
    };
    result: Comparison;
  };
  "turn.prepare": {
    params: {
      sessionId: string;
    };
    result: Done;
  };
  "turn.redo": {
    params: {
      sessionId: string;
      turnId?: string | null;
      keep?: string[];
      force?: boolean;
    };
    result: TurnChanges;
  };
  "turn.resume": {
    params: {
      sessionId: string;
      turnId?: string | null;
    };
    result: ResumedTurn;
  };
  "turn.start": {
    params: {
      sessionId: string;
      content: string;
      messageId?: string | null;
      attachments?: Upload[] | null;
      environment?: {
        [k: string]: string;
      } | null;
      steer?: boolean;
    };
    result: StartedTurn;
  };
  "turn.undo": {
    params: {
      sessionId: string;
      turnId?: string | null;
      keep?: string[];
      force?: boolean;
      confirm?: boolean;
    };
    result: TurnChanges;
  };
  "view.agents": {
    params: {};
    result: AgentList;
  };
  "view.list": {
    params: {
      workspace?: string | null;
    };
    result: ViewList;
  };
  "workspace.create": {
    params: {
      name: string;
      slug?: string | null;
      defaults?: SessionOptions | null;
    };
    result: Workspace;
  };
  "workspace.delete": {
    params: {
      workspace: string;
      confirm?: boolean;
    };
    result: DeletedWorkspace;
  };
  "workspace.get": {
    params: {
      workspace?: string | null;
    };
    result: Workspace;
  };
  "workspace.list": {
    params: {};
    result: WorkspaceList;
  };
  "workspace.update": {
    params: {
      workspace?: string | null;
      name?: string | null;
      defaults?: SessionOptions | null;
      passEnv?: string[] | null;
    };
    result: Workspace;
  };
  "workspace.use": {
    params: {
      workspace: string;
    };
    result: Workspace;
  };
  "worktree.check": {
    params: {
      directory: string;
    };
    result: Suitability;
  };
  "worktree.list": {
    params: {};
    result: WorktreeList;
  };
  "worktree.merge": {
    params: {
      sessionId?: string | null;
      path?: string | null;
      markConflicts?: boolean;
    };
    result: Merged;
  };
  "worktree.remove": {
    params: {
      sessionId?: string | null;
      path?: string | null;
      confirm?: boolean;
    };
    result: Removed;
  };
}
export interface Answered {
  remembered: string | null;
}
export interface Comparisons {
  files: Comparison[];
}
export interface Comparison {
  path: string;
  before: string | null;
  after: string | null;
}
export interface Approvals {
  approvals: Approval[];
}
export interface Approval {
  id: string;
  workspace: string;
  sessionId: string;
  turnId: string;
  messageId: string;
  title: string;
  toolName: string;
  toolInput: {} | unknown[] | string | number | boolean | null;
  target: string;
  reason: string;
  diff: string | null;
  remembers: string | null;
  createdAt: number;
}
export interface BackgroundCommands {
  commands: BackgroundCommand[];
}
export interface BackgroundCommand {
  id: string;
  workspace: string;
  sessionId: string;
  command: string;
  startedAt: number;
  state: "running" | "exited" | "stopped";
  exitCode: number | null;
}
export interface BackgroundOutput {
  command: BackgroundCommand;
  text: string;
  nextOffset: number;
}
export interface Done {}
export interface Discarded {
  discarded: number;
}
export interface SetAside {
  messages: Message[];
}
export interface Message {
  id: string;
  type: string;
  content: string;
  phrase?: {
    [k: string]: {} | unknown[] | string | number | boolean | null;
  } | null;
  timestamp?: number | null;
  turnId?: string | null;
  attachments?: StoredAttachment[];
  isQueued?: boolean;
  isWithdrawn?: boolean;
  steersTurn?: string | null;
  isIntermediate?: boolean;
  isPartial?: boolean;
  isStreaming?: boolean;
  model?: string | null;
  llmConnection?: string | null;
  engine?: string | null;
  thinking?: StoredThinking[];
  replay?: StoredReplay | null;
  responseId?: string | null;
  toolName?: string | null;
  toolUseId?: string | null;
  toolInput?: {} | unknown[] | string | number | boolean | null;
  toolTarget?: string | null;
  toolStatus?: string | null;
  toolResult?: string | null;
  toolResultPath?: string | null;
  toolDuration?: number | null;
  toolDiff?: string | null;
  toolDetails?: {} | unknown[] | string | number | boolean | null;
  isError?: boolean;
  stopReason?: ("output_limit" | "step_limit" | "refusal") | null;
  remedy?: StoredRemedy | null;
  changes?: StoredFileChange[];
  undoesTurn?: string | null;
  redoesTurn?: string | null;
  summaryKind?: ("compaction" | "handoff") | null;
  summarizesThrough?: string | null;
  keepsRequest?: string | null;
  isExtract?: boolean;
  [k: string]: unknown;
}
export interface StoredAttachment {
  name?: string;
  type?: string;
  mimeType?: string | null;
  size?: number | null;
  storedPath?: string | null;
  markdownPath?: string | null;
  encoding?: string | null;
  losses?: string[];
  scannedPages?: number[];
  [k: string]: unknown;
}
export interface StoredThinking {
  text?: string;
  signature?: string | null;
  id?: string | null;
  details?: {
    [k: string]: {} | unknown[] | string | number | boolean | null;
  } | null;
  [k: string]: unknown;
}
export interface StoredReplay {
  blocks?: StoredBlock[];
  prefix?: string | null;
  dropsReasoning?: boolean;
  briefing?: StoredBriefing | null;
  [k: string]: unknown;
}
export interface StoredBlock {
  kind: "thinking" | "text" | "call";
  length?: number | null;
  id?: string | null;
  details?: {
    [k: string]: {} | unknown[] | string | number | boolean | null;
  } | null;
  [k: string]: unknown;
}
export interface StoredBriefing {
  date: string;
  mode: "agent" | "plan" | "chat";
  tools?: string[];
  [k: string]: unknown;
}
export interface StoredRemedy {
  action:
    | "resume"
    | "add_model"
    | "edit_connection"
    | "choose_model"
    | "choose_mode"
    | "choose_engine"
    | "sign_in"
    | "choose_directory"
    | "stop"
    | "repair";
  advice: string;
  connection?: string | null;
}
export interface StoredFileChange {
  path: string;
  kind?: "added" | "modified" | "deleted";
  added?: number;
  removed?: number;
  by?: ("tool" | "command") | null;
  [k: string]: unknown;
}
export interface Restored {
  restored: number;
}
export interface Connection {
  slug: string;
  preset: string | null;
  api: "anthropic" | "openai" | "openai-responses";
  model: string;
  baseUrl: string | null;
  contextWindow: number | null;
  timeoutSeconds: number | null;
  hasKey: boolean;
  hasProxy: boolean;
  isDefault: boolean;
}
export interface ConnectionList {
  connections: Connection[];
}
export interface ModelList {
  models: ModelInfo[];
}
export interface ModelInfo {
  id: string;
  name: string | null;
  contextWindow: number | null;
  outputLimit: number | null;
}
export interface PresetList {
  presets: Preset[];
}
export interface Preset {
  slug: string;
  title: string;
  api: "anthropic" | "openai" | "openai-responses";
  baseUrl: string | null;
  model: string | null;
  keyVariable: string | null;
}
export interface Tested {
  reply: string;
  callsTools: boolean;
}
export interface Findings {
  findings: Finding[];
}
export interface Finding {
  check: string;
  level: "ok" | "warning" | "problem";
  text: string;
  fix: string | null;
  damaged: string[];
}
export interface Flushed {
  postponed: string[];
}
export interface Pong {
  version: string;
}
export interface DaemonStatus {
  version: string;
  pid: number;
  home: string;
  socket: string;
  service: string | null;
  startedAt: number;
  sessions: number;
  clients: number;
  runningTurns: number;
  waitingTurns: number;
  watcher: WatcherStatus;
  index: IndexStatus | null;
  unsaved: {
    [k: string]: string;
  };
}
export interface WatcherStatus {
  mode: "starting" | "watching" | "sweeping";
  reason: string | null;
  pid: number | null;
}
export interface IndexStatus {
  done: number;
  total: number;
}
export interface Listing {
  path: string;
  parent: string | null;
  folders: string[];
  files: string[];
  hasMore: boolean;
}
export interface Directories {
  paths: string[];
}
export interface Offers {
  replaces: string;
  offers: Offer[];
}
export interface Offer {
  text: string;
  kind: "command" | "skill" | "file";
  description: string;
}
export interface Prompts {
  prompts: string[];
}
export interface Drafted {
  sessionIds: string[];
}
export interface Parsed {
  command: ("compact" | "diff" | "fork" | "merge" | "model" | "undo") | null;
  argument: string;
}
export interface Engine {
  slug: string;
  name: string;
  agent: string;
  command: string;
  args: string[];
  modes: ("safe" | "ask" | "accept-edits" | "allow-all" | "plan")[];
}
export interface EngineList {
  engines: Engine[];
  found: Engine[];
}
export interface EngineTest {
  slug: string;
  ok: boolean;
  problem: string | null;
  version: string | null;
  model: string | null;
  models: ModelInfo[];
}
export interface Upload {
  path?: string | null;
  name?: string | null;
  text?: string | null;
  data?: string | null;
}
export interface CheckedFiles {
  files: CheckedFile[];
}
export interface CheckedFile {
  name: string;
  problem: string | null;
  remark: string;
}
export interface Completions {
  paths: string[];
  partial: boolean;
}
export interface FileList {
  files: StoredFile[];
}
export interface StoredFile {
  messageId: string;
  name: string;
  type: string;
  path: string;
  textPath: string | null;
  size: number | null;
}
export interface FilePage {
  text: string | null;
  data: string | null;
  size: number;
  nextOffset: number | null;
}
export interface SavedFile {
  path: string;
}
export interface Histories {
  followed: Followed[];
  folders: History[];
}
export interface Followed {
  workspace: string;
  path: string;
}
export interface History {
  tool: string;
  name: string;
  path: string;
  count: number;
}
export interface Imported {
  sessions: Session[];
  updated: Session[];
  skipped: Skipped[];
  incomplete: Remark[];
  unknownRecords: {
    [k: string]: number;
  };
  leftOut: {
    [k: string]: number;
  };
  abandoned: number;
}
export interface Session {
  id: string;
  createdAt: number;
  lastUsedAt: number;
  name: string | null;
  workingDirectory: string | null;
  worktreeBranch: string | null;
  engine: string | null;
  llmConnection: string | null;
  model: string | null;
  effort: ("off" | "minimal" | "low" | "medium" | "high" | "xhigh" | "max") | null;
  agentMode: "agent" | "plan" | "chat";
  permissionMode: "safe" | "ask" | "accept-edits" | "allow-all";
  enabledSourceSlugs: string[];
  isFlagged: boolean;
  isArchived: boolean;
  isUnlisted: boolean;
  hasUnread: boolean;
  sessionStatus: string | null;
  labels: string[];
  messageCount: number;
  preview: string | null;
  tokenUsage: TokenUsage | null;
  parentSessionId: string | null;
  agent: string | null;
  agentModel: string | null;
  importedFrom: string | null;
  turnState: ("running" | "interrupted" | "failed") | null;
  queuedTurns: string[];
  workspace: string;
  activity: "idle" | "running" | "waiting" | "paused" | "failed" | "interrupted";
  attention: (
    "waiting" | "failed" | "interrupted" | "paused" | "damaged" | "set_aside" | "conflict_copies"
  )[];
  lastMessage: string | null;
  damage: Problem[];
  setAside: number;
  conflictCopies: string[];
  [k: string]: unknown;
}
export interface TokenUsage {
  inputTokens: number;
  outputTokens: number;
  totalTokens: number;
  cacheReadTokens: number;
  cacheCreationTokens: number;
  contextTokens: number;
  contextWindow: number | null;
  costUsd: number;
  [k: string]: unknown;
}
export interface Problem {
  file: string;
  line: number | null;
  cause: string;
}
export interface Skipped {
  path: string;
  reason: string;
  isKnown: boolean;
}
export interface Remark {
  path: string;
  reason: string;
}
export interface Following {
  followed: Followed[];
}
export interface Instructions {
  text: string;
  path: string;
}
export interface Label {
  id: string;
  name: string;
  parent: string | null;
  color: {} | unknown[] | string | number | boolean | null;
  valueType: string | null;
}
export interface Updated {
  updated: number;
}
export interface LabelList {
  labels: Label[];
}
export interface NewMessage {
  id?: string | null;
  type: string;
  content: string;
  [k: string]: unknown;
}
export interface Appended {
  ids: string[];
}
export interface Editing {
  session: Session;
  text: string;
  attachments: AttachedCopy[];
}
export interface AttachedCopy {
  path: string;
  name: string;
}
export interface MessagePage {
  messages: Message[];
  nextCursor: string | null;
  newerCursor: string | null;
  total: number;
}
export interface ShownPage {
  messages: ShownMessage[];
  nextCursor: string | null;
  newerCursor: string | null;
  total: number;
}
export interface ShownMessage {
  id: string;
  type: string;
  content: string;
  timestamp: number | null;
  turnId: string | null;
  title: string | null;
  reasoning: string | null;
  responseId: string | null;
  attachments: ShownAttachment[];
  isQueued: boolean;
  isSteering: boolean;
  isEditable: boolean;
  isWithdrawn: boolean;
  isPartial: boolean;
  isStreaming: boolean;
  isExtract: boolean;
  isError: boolean;
  isUndone: boolean;
  toolName: string | null;
  toolTarget: string | null;
  toolInput: {} | unknown[] | string | number | boolean | null;
  toolStatus: ("pending" | "executing" | "completed" | "error") | null;
  isRefused: boolean;
  toolOutput: string | null;
  toolResult: string | null;
  toolResultPath: string | null;
  toolDuration: number | null;
  toolDiff: string | null;
  changes: FileChange[];
  summaryKind: ("compaction" | "handoff") | null;
  stopReason: ("output_limit" | "step_limit" | "refusal") | null;
  remedy: Remedy | null;
}
export interface ShownAttachment {
  name: string;
  type: string;
  mimeType: string | null;
  size: number | null;
  storedPath: string | null;
  markdownPath: string | null;
  encoding: string | null;
  losses: string[];
  scannedPages: number[];
  remark: string;
  [k: string]: unknown;
}
export interface FileChange {
  path: string;
  kind: "added" | "modified" | "deleted";
  added: number;
  removed: number;
  by: ("tool" | "command") | null;
  [k: string]: unknown;
}
export interface Remedy {
  action:
    | "resume"
    | "add_model"
    | "edit_connection"
    | "choose_model"
    | "choose_mode"
    | "choose_engine"
    | "sign_in"
    | "choose_directory"
    | "stop"
    | "repair";
  advice: string;
  connection: string | null;
}
export interface OpenRpcDocument {
  [k: string]: unknown;
}
export interface SessionChanges {
  files: ChangedFile[];
}
export interface ChangedFile {
  path: string;
  kind: "added" | "modified" | "deleted";
  added: number;
  removed: number;
  by: ("tool" | "command") | null;
  diff: string | null;
  [k: string]: unknown;
}
export interface Compacted {
  summary: Message;
}
export interface Deleted {
  deleted: number;
  keptWorktrees: string[];
}
export interface Environment {
  origin: "client" | "login";
  variables: {
    [k: string]: string;
  };
}
export interface Exported {
  exported: number;
  path: string | null;
  text: string | null;
}
export interface MessageHits {
  hits: MessageHit[];
  hasOlder: boolean;
}
export interface MessageHit {
  messageId: string;
  snippet: string;
  matches: number[][];
}
export interface Snapshot {
  session: Session;
  messages: ShownMessage[];
  nextCursor: string | null;
  approvals: Approval[];
  draft: string;
  background: BackgroundCommand[];
  scratch: string;
}
export interface SessionPage {
  sessions: Session[];
  total: number;
  hidden: number;
  nextCursor: string | null;
  partial: boolean;
}
export interface Relatives {
  parent: Session | null;
  children: Session[];
}
export interface Repair {
  movedLines: number;
  movedTo: string | null;
  recovered: number;
  rebuiltHeader: boolean;
}
export interface Repointed {
  sessionIds: string[];
  workspaces: string[];
}
export interface HitPage {
  hits: Hit[];
  nextCursor: string | null;
  partial: boolean;
}
export interface Hit {
  session: Session;
  messageId: string | null;
  snippet: string;
  matches: number[][];
  titleMatches: number[][];
  isClose: boolean;
}
export interface Transfers {
  transfers: Transfer[];
}
export interface Transfer {
  from: string;
  fromWorkspace: string;
  session: Session | null;
  missingSources: string[];
  missingSkills: string[];
  isExtract: boolean;
}
export interface Discovered {
  items: Adoptable[];
  problems: string[];
}
export interface Adoptable {
  id: string;
  kind: "source" | "skill";
  slug: string;
  agent: string;
  path: string;
  summary: string;
  project: string | null;
  isFromRepository: boolean;
  isPresent: boolean;
  unset: string[];
  problem: string | null;
}
export interface Adopted {
  added: Adoptable[];
  failed: Adoptable[];
}
export interface SkillList {
  skills: Skill[];
}
export interface Skill {
  slug: string;
  name: string;
  description: string;
  path: string;
  isOffered: boolean;
  problem: string | null;
}
export interface SourceList {
  sources: Source[];
}
export interface Source {
  slug: string;
  name: string;
  transport: string | null;
  target: string | null;
  state: "stopped" | "running" | "failed" | "disabled" | "unsupported" | "broken";
  problem: string | null;
}
export interface Lent {
  slugs: string[];
}
export interface SourceTest {
  slug: string;
  ok: boolean;
  problem: string | null;
  tools: SourceTool[];
}
export interface SourceTool {
  name: string;
  description: string;
  isReadOnly: boolean;
}
export interface Status {
  id: string;
  label: string;
  category: "open" | "closed";
  color: {} | unknown[] | string | number | boolean | null;
  order: number;
  [k: string]: unknown;
}
export interface StatusList {
  statuses: Status[];
}
export interface CancelledTurn {
  turnId: string | null;
}
export interface TurnChanges {
  turnId: string | null;
  files: ChangedFile[];
  isUndone: boolean;
}
export interface ResumedTurn {
  turnId: string;
}
export interface StartedTurn {
  turnId: string;
  messageId: string;
  isQueued: boolean;
  isSteering: boolean;
}
export interface AgentList {
  agents: string[];
}
export interface ViewList {
  views: View[];
}
export interface View {
  id: string;
  title: string;
  group: "main" | "status" | "label" | "archive";
  query: string;
  count: number;
  parent: string | null;
}
export interface SessionOptions {
  workingDirectory?: string | null;
  engine?: string | null;
  llmConnection?: string | null;
  model?: string | null;
  effort?: ("off" | "minimal" | "low" | "medium" | "high" | "xhigh" | "max") | null;
  agentMode?: ("agent" | "plan" | "chat") | null;
  permissionMode?: ("safe" | "ask" | "accept-edits" | "allow-all") | null;
  enabledSourceSlugs?: string[] | null;
}
export interface Workspace {
  slug: string;
  name: string;
  path: string;
  createdAt: number | null;
  defaults: Defaults;
  passEnv: string[];
  isCurrent: boolean;
  problems: Problem[];
}
export interface Defaults {
  workingDirectory: string | null;
  engine: string | null;
  llmConnection: string | null;
  model: string | null;
  effort: ("off" | "minimal" | "low" | "medium" | "high" | "xhigh" | "max") | null;
  agentMode: ("agent" | "plan" | "chat") | null;
  permissionMode: ("safe" | "ask" | "accept-edits" | "allow-all") | null;
  enabledSourceSlugs: string[] | null;
  [k: string]: unknown;
}
export interface DeletedWorkspace {
  deletedSessions: number;
  keptWorktrees: string[];
}
export interface WorkspaceList {
  workspaces: Workspace[];
}
export interface Suitability {
  problem: string | null;
}
export interface WorktreeList {
  worktrees: Listed[];
}
export interface Listed {
  path: string;
  branch: string;
  checkout: string;
  sessionIds: string[];
}
export interface Merged {
  checkout: string;
  files: FileChange[];
  conflicts: string[];
}
export interface Removed {
  path: string;
  keptBranch: string | null;
}
export interface SessionCreated {
  type: "session.created";
  workspace: string;
  sessionId: string;
  session: Session;
}
export interface SessionUpdated {
  type: "session.updated";
  workspace: string;
  sessionId: string;
  session: Session;
  external: boolean;
}
export interface SessionDeleted {
  type: "session.deleted";
  workspace: string;
  sessionId: string;
}
export interface DraftChanged {
  type: "draft.updated";
  workspace: string;
  sessionId: string;
  text: string;
  author: string | null;
}
export interface SessionConflict {
  type: "session.conflict";
  workspace: string;
  sessionId: string;
  messageIds: string[];
}
export interface MessageAdded {
  type: "message.added";
  workspace: string;
  sessionId: string;
  messageId: string;
  message: Message;
  before: string | null;
}
export interface MessageUpdated {
  type: "message.updated";
  workspace: string;
  sessionId: string;
  messageId: string;
  message: Message;
  before: string | null;
  moved: boolean;
}
export interface MessageDelta {
  type: "message.delta";
  workspace: string;
  sessionId: string;
  turnId: string;
  messageId: string;
  offset: number;
  text: string;
  before: string | null;
}
export interface ReasoningDelta {
  type: "reasoning.delta";
  workspace: string;
  sessionId: string;
  turnId: string;
  responseId: string;
  text: string;
}
export interface OutputDelta {
  type: "output.delta";
  workspace: string;
  sessionId: string;
  turnId: string;
  messageId: string;
  text: string;
}
export interface BackgroundUpdated {
  type: "background.updated";
  workspace: string;
  sessionId: string;
  command: BackgroundCommand;
}
export interface TurnStarted {
  type: "turn.started";
  workspace: string;
  sessionId: string;
  turnId: string;
}
export interface TurnNotice {
  type: "turn.notice";
  workspace: string;
  sessionId: string;
  turnId: string;
  kind: "thinking" | "compacting" | "retrying" | "warning";
  text: string;
  cause: string;
  remedy: Remedy | null;
}
export interface TurnEnded {
  type: "turn.ended";
  workspace: string;
  sessionId: string;
  turnId: string;
  outcome: "completed" | "cancelled" | "failed";
  error: string | null;
  cause: string | null;
  remedy: Remedy | null;
  stopReason: ("output_limit" | "step_limit" | "refusal") | null;
}
export interface ApprovalRequested {
  type: "approval.requested";
  workspace: string;
  sessionId: string;
  approvalId: string;
  approval: Approval;
}
export interface ApprovalResolved {
  type: "approval.resolved";
  workspace: string;
  sessionId: string;
  approvalId: string;
  allow: boolean;
}
export interface WorkspaceChanged {
  type: "workspace.created" | "workspace.updated" | "workspace.deleted";
  workspace: string;
  sessionId: string | null;
}
export interface ConnectionsChanged {
  type: "connection.updated";
  workspace: string | null;
  sessionId: string | null;
}
export interface Progress {
  type: "progress";
  workspace: string | null;
  sessionId: string | null;
  job: "index" | "import" | "transfer";
  done: number;
  total: number;
}
export interface SessionReset {
  type: "session.reset";
  workspace: string;
  sessionId: string;
  snapshot: Snapshot;
}
export interface ShownMessageAdded {
  type: "message.added";
  workspace: string;
  sessionId: string;
  messageId: string;
  message: ShownMessage;
  before: string | null;
}
export interface ShownMessageUpdated {
  type: "message.updated";
  workspace: string;
  sessionId: string;
  messageId: string;
  message: ShownMessage;
  before: string | null;
  moved: boolean;
}
export interface ErrorData {
  kind:
    | "internal"
    | "parse_error"
    | "invalid_request"
    | "method_not_found"
    | "invalid_params"
    | "not_found"
    | "ambiguous"
    | "already_exists"
    | "wrong_state"
    | "not_confirmed"
    | "limit_exceeded"
    | "storage"
    | "bad_file"
    | "unavailable";
  cause?: string;
  remedy?: Remedy;
  candidates?: string[];
  outcome?: "allowed" | "denied" | "withdrawn";
  paths?: string[];
  canForce?: boolean;
  turnId?: string;
  sessions?: number;
}
