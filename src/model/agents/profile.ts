import type { JsonObject } from '../../text/json.js';
import { shellWord } from '../../text/text.js';
import type { Report } from '../acp/reports.js';
import type { Preset } from './preset.js';

/**
 * What one of an agent's own tools can do. `delegate` hands work to a subagent. `inert` runs nothing, touches no file
 * and calls no server, such as a list of things to do.
 */
export type Role = 'shell' | 'read' | 'write' | 'search' | 'delegate' | 'inert';

/** The name by which an agent's code knows a tool. That of an MCP tool holds its server's, unless `server` is given. */
export type ToolName = { builtIn: string } | { mcp: string; server?: string | undefined };

export interface ReportedCommand {
  /** A shell line, or a program with its arguments. */
  line: string | string[];
  /**
   * `typed` is the command itself. A `title` may be the command, or only words about it. With `guess`, the agent
   * left the command unnamed, and `line` lists the programs that it may have been of.
   */
  source: 'typed' | 'title' | 'guess';
  /** Where the command ran, if the report names a folder. */
  folder?: string | undefined;
}

export interface ReportedOutput {
  text: string;
  /** If this is false, the text may be only a part, or have the agent's own words around it. */
  isWhole: boolean;
}

export interface ReportedFile {
  path: string;
  /** The whole new content of the file, if the report gives that. */
  content: string | undefined;
  /** The file was deleted, or moved away. */
  isRemoved?: boolean;
}

/** All that we know of one agent. Undefined stands for what a report does not show for certain. */
export interface Profile {
  /** Takes the name that the agent gives in `initialize`, and the ids of its ways to sign in. */
  recognises(name: string, authMethods: string[]): boolean;

  /** Where this is undefined, the report's words are searched for a tool. */
  toolOf(report: Report): ToolName | undefined;
  /** The agent's own tools, by name. The role of any other comes from its report. */
  builtIns: Partial<Record<Role, string[]>>;
  /** The agent's titles spell every argument of an MCP tool but these. */
  titleOmits?: RegExp;
  /** If an MCP call has this argument, its title is only that text. */
  titleArgument?: string;

  commandOf(report: Report): ReportedCommand | undefined;
  exitCodeOf(report: Report): number | undefined;
  /** Whether the agent may mark this call as completed although its command failed. */
  mayCompleteFailure(report: Report): boolean;
  outputOf(report: Report): ReportedOutput | undefined;
  /** The agent's own rules stopped the call before it ran. */
  wasBlocked(report: Report): boolean;

  /** The report is only a question to the user, and no tool is behind it. */
  isNoCall?(report: Report): boolean;
  /** The status that the agent gives this call if the user refuses it, and it does not run. */
  closesRefusedCallAs(report: Report): 'failed' | 'completed' | undefined;
  /** Whether the agent sends one request for equal calls that its model makes at once. */
  mergesEqualCalls?: boolean;
  /** The agent writes a file by itself, and only tells the editor, whatever that answers. */
  writesBesideEditor?: boolean;
  /**
   * Each file that the agent keeps has a diff, and a diff's `_meta.kind` is `delete` only for one that is gone. Gemini
   * CLI says that of a file that it has emptied.
   */
  marksDeletions?: boolean;
  /** The agent fails a call whose command fails in the editor's terminal. */
  failsWithCommand?: boolean;
  /** Whether the call started a subagent, although its tool does not always do so. */
  delegates?(report: Report): boolean;
  /** Whether the agent reports each call of this delegation's subagent, and not only the delegation. */
  reportsSubagentCalls?(report: Report): boolean;
  /** Whether the `_meta` of an MCP request says that a subagent sent it. */
  isFromSubagent(meta: JsonObject): boolean | undefined;

  /** What the count at the end of a turn covers. `each-request` gives one for each model request, in `_meta.usage`. */
  tokenCounts?: 'turn' | 'last-request' | 'each-request';
  countsSubagentTokens?: boolean;
  /** Its count of output does not include the thoughts, and its total may not. */
  countsThoughtsApart?: boolean;

  /** How to start it, if we have run it. */
  preset?: Preset;
  /** A second total in the `_meta` of a turn's end, which may cover model requests that its count leaves out. */
  otherTokenTotalOf(meta: JsonObject): number;
}

/** A reported command as one text, which is empty for a call that has no command. */
export function textOfCommand(command: ReportedCommand | undefined): string {
  return [command?.line ?? ''].flat().join(' ');
}

/** A command as it would be typed, so that the script of `["sh", "-c", "a; b"]` stays one word. */
export function lineOfCommand({ line }: ReportedCommand): string {
  return [line]
    .flat()
    .map((word, index) => (index > 0 && /\s/.test(word) ? shellWord(word) : word))
    .join(' ');
}
