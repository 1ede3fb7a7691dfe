/** How an agent is started. */
export interface Preset {
  /** What `--agent` takes. */
  name: string;
  command: [program: string, ...args: string[]];
  install: string;
  /** This is set if the agent mishandles the offer of ACP 2. */
  acpVersion?: 1;
  /** The caller's variables that it gets, unless its model is scripted. */
  variables: RegExp;
  scripted: ScriptedSetUp;
}

/** How an agent runs offline against the scripted model at `url`, and how that model uses the agent's own tools. */
export interface ScriptedSetUp {
  args?: string[];
  env(url: string): Record<string, string>;
  /** The files of its throw-away home, by their paths within it. */
  files?(url: string): Record<string, string>;
  /** What the client offers, if the agent cannot work with all that we have. */
  clientCapabilities?: object;
  /** Marks the last words of a request that offers tools, and is no part of the conversation. */
  sideRequest?: RegExp;
  /** The agent offers an MCP tool only after the model has searched for it. */
  search?: ToolSearch;
  /** The agent refuses to change a file that the model has not read. */
  readsBeforeChanging?: boolean;
  /** The agent cannot write a file into a folder that does not exist. */
  needsFolder?: boolean;

  shell(command: string): ToolUse;
  /** Each path is absolute. `offered` are the names of the tools on offer. */
  read(path: string, offered: string[]): ToolUse;
  write(path: string, content: string): ToolUse;
  /** `content` is what the file now holds, if it can be read. */
  edit(change: { path: string; old: string; replacement: string; content: string | undefined }): ToolUse;
  delegate(prompt: string): ToolUse;
  /** How a subagent gives its answer, if not as text. */
  report?(answer: string): ToolUse;
}

export interface ToolSearch {
  find(query: string): ToolUse;
  /**
   * An agent with these two methods declares the tools that it finds in the result of its search, and calls them
   * through another tool.
   */
  toolsIn?(told: string): unknown[];
  call?(name: string, given: object): ToolUse;
}

/** A call as a model asks for it. */
export interface ToolUse {
  name: string;
  arguments: object;
  /** What the model must call next to get the outcome, given what it was told. */
  followUp?(told: string): ToolUse | undefined;
}

export const DUMMY_KEY = 'agent-taps-dummy-key';

/** Stands where a tool wants the model's own words on what a call is for. */
export const PURPOSE = 'Follow the script';

export function use(name: string, given: object): ToolUse {
  return { name, arguments: given };
}

/** A shell line that runs a program on one path. */
export function commandOn(program: string, path: string): string {
  return `${program} '${path.replaceAll("'", "'\\''")}'`;
}
