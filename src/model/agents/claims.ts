import type { Report } from '../acp/reports.js';
import { resolvePath } from '../paths.js';
import { argumentsOf, type ReportedArguments } from './arguments.js';
import { isDryRun } from './edit-input.js';
import { filesOf, furtherPathsOf } from './files.js';
import { runsInBackground } from './generic.js';
import { nameInTitles, programmaticNameOf } from './labels.js';
import { type Named, namedByProfile, namedByWords, namingsByLabel, UNNAMED } from './naming.js';
import {
  type Profile,
  type ReportedCommand,
  type ReportedFile,
  type ReportedOutput,
  type Role,
  textOfCommand,
} from './profile.js';
import { hasTask, hasTerminal, mayDelegate, roleOf } from './roles.js';
import {
  deniesSuccess,
  hasErrorFlag,
  hasNullExitCode,
  mayHaveFailedAsTool,
  reachedTimeLimit,
  tellsOfFailedCommand,
  tellsOfKill,
} from './signs.js';
import type { Naming, ToolCatalogue } from './tool-catalogue.js';

/** What a report claims, as its agent's profile reads it. Undefined is what it does not say for certain. */
export interface Claims extends Named {
  /** Whether the report is of a call of an MCP tool. */
  isMcp: boolean | undefined;
  /** The name by which the agent's code knows the tool. */
  programmaticName: string | undefined;
  /** For each title or other field that is only a known tool's name, the tools that it may mean. */
  namingsByLabel: Naming[][];
  /** What to call the tool if no known tool fits. */
  name: string;
  /** What the tool does if it is one of the agent's own tools. */
  role: Role | undefined;
  /** The call has no role for certain, and looks like a delegation. */
  mayDelegate: boolean;
  /** The call is a delegation, and each call of its subagent is reported too. */
  showsSubagentCalls: boolean;
  /** ACP's word for the call's role. */
  kind: string;
  arguments: ReportedArguments;
  /** The report gives a command or a path that it acts on. */
  hasTarget: boolean;
  command: ReportedCommand | undefined;
  /** The other commands that the call's input had before this one. */
  replacedCommands: ReportedCommand[];
  exitCode: number | undefined;
  wasKilled: boolean;
  /** The call is a command whose status `completed` is no sign of success. */
  mayCompleteFailure: boolean;
  output: ReportedOutput | undefined;
  files: ReportedFile[];
  /** Why an unknown tool's edit or read may not have happened, although it is `completed`. */
  doubtOfAccess: string | undefined;
  /** Every path that the report names, from the root, whatever the call does with them. */
  paths: string[];
  /** ACP's status, except that a report which carries the error flag has `failed`. */
  status: string;
}

const KIND_OF_ROLE: Partial<Record<Role, string>> = { shell: 'execute', read: 'read', write: 'edit', search: 'search' };

export function claimsOf(report: Report, profile: Profile, catalogue: ToolCatalogue): Claims {
  const { entry } = report;
  const tool = profile.toolOf(report);
  const role = roleOf(report, profile, tool);
  const command = role === 'shell' ? (profile.commandOf(report) ?? titleAsCommand(report)) : undefined;
  // Codex shows a command that only reads as a read of its file.
  const actsOnFiles = role === 'read' || role === 'write' || command?.source === 'guess';
  const files = actsOnFiles ? filesOf(report, profile.marksDeletions) : [];
  const hasTarget = files.length > 0 || (role === 'shell' && (command?.source === 'typed' || hasTerminal(report)));
  const values = argumentsOf(report, profile, catalogue, tool);

  let named = UNNAMED;
  if (!tool) named = namedByWords({ report, role, hasTarget, arguments: values }, catalogue);
  else if ('mcp' in tool) named = namedByProfile(tool, catalogue);
  const isMcp = tool ? 'mcp' in tool : named.certain.length > 0 || undefined;
  const programmaticName = tool ? ('mcp' in tool ? tool.mcp : tool.builtIn) : programmaticNameOf(report);
  const hasEnded = role === 'shell' && !isMcp && !runsInBackground(report);
  const exitCode = hasEnded ? profile.exitCodeOf(report) : undefined;
  // What such a call shows is not the output of a command that ran to its end.
  const mayBeStopped = hasEnded && exitCode === undefined && (reachedTimeLimit(report) || hasNullExitCode(report));
  const paths = isMcp
    ? []
    : [...(actsOnFiles ? files : filesOf(report)).map(({ path }) => path), ...furtherPathsOf(report)];
  const hasFailed = hasErrorFlag(entry.rawOutput) || (role !== undefined && !isMcp && deniesSuccess(entry.rawOutput));
  return {
    namings: named.namings,
    certain: named.certain,
    stated: named.stated,
    labels: named.labels,
    isMcp,
    programmaticName,
    namingsByLabel: namingsByLabel(report, catalogue),
    name: programmaticName ?? nameInTitles(report) ?? entry.toolCallId,
    role: isMcp ? undefined : role,
    mayDelegate: !isMcp && (role === undefined ? mayDelegate(report) : role === 'search' && !tool && hasTask(report)),
    showsSubagentCalls: role === 'delegate' && (profile.reportsSubagentCalls?.(report) ?? false),
    kind: kindOf(report, role, isMcp),
    arguments: values,
    hasTarget,
    command: isMcp ? undefined : command,
    replacedCommands: command?.source === 'typed' && !isMcp ? replacedCommandsOf(report, profile, command) : [],
    exitCode,
    wasKilled: hasEnded && tellsOfKill(report),
    mayCompleteFailure:
      role === 'shell' && (mayBeStopped || profile.mayCompleteFailure(report) || tellsOfFailedCommand(report)),
    output: hasEnded && !mayBeStopped ? profile.outputOf(report) : undefined,
    files: isMcp ? [] : files,
    doubtOfAccess: tool ? undefined : doubtOfAccess(report, role, named),
    paths: [...new Set(paths.map((path) => resolvePath(report.session.cwd, path)))],
    status: entry.status === 'completed' && hasFailed ? 'failed' : entry.status,
  };
}

function doubtOfAccess(report: Report, role: Role | undefined, { stated }: Named): string | undefined {
  const failure = mayHaveFailedAsTool(report, role) ? 'its output may say that it failed' : undefined;
  if (role !== 'write') return failure;
  if (stated || report.titles.some((title) => /^mcp__\S+__/.test(title)))
    return 'it may be of a file that a server keeps';
  return isDryRun(report.entry.rawInput) ? 'its input may ask only for a preview' : failure;
}

/** Input that streams in is a part of the final one, and no other command. */
function replacedCommandsOf(report: Report, profile: Profile, command: ReportedCommand): ReportedCommand[] {
  const earlier = report.inputs.filter((input) => input !== report.entry.rawInput);
  const commands = earlier.flatMap(
    (rawInput) => profile.commandOf({ ...report, entry: { ...report.entry, rawInput } }) ?? [],
  );
  return commands.filter((one) => !textOfCommand(command).includes(textOfCommand(one)));
}

function titleAsCommand({ entry: { title } }: Report): ReportedCommand {
  return { line: title?.replace(/^`(.*)`$/s, '$1') ?? '', source: 'title' };
}

/** Codex gives an MCP tool the kind of a command, and Goose gives a command none. */
function kindOf({ entry: { toolKind } }: Report, role: Role | undefined, isMcp: boolean | undefined): string {
  if (isMcp) return toolKind === 'execute' ? 'other' : toolKind;
  return toolKind === 'other' && role ? (KIND_OF_ROLE[role] ?? toolKind) : toolKind;
}
