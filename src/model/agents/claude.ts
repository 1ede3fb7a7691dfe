import { asObject, asString, type JsonObject } from '../../text/json.js';
import type { Report } from '../acp/reports.js';
import { GENERIC, outputFrom } from './generic.js';
import type { Profile } from './profile.js';

const EXIT_LINE = /^Exit code (\d+)(?:\n|$)/;

export const CLAUDE: Profile = {
  ...GENERIC,
  recognises: (name) => /claude-(agent|code)-acp$/i.test(name),
  toolOf(report) {
    const name = report.names.at(-1) ?? asString(ownMeta(report).toolName);
    if (name === undefined) return undefined;
    // Claude's first versions served the editor's files and terminal as a server `acp` of their own.
    const own = name.replace(/^mcp__acp__/, '');
    return own.startsWith('mcp__') ? { mcp: own } : { builtIn: own };
  },
  builtIns: {
    shell: ['Bash'],
    read: ['Read'],
    write: ['Edit', 'MultiEdit', 'Write', 'NotebookEdit'],
    search: ['Grep', 'Glob'],
    delegate: ['Agent', 'Task'],
    inert: ['ToolSearch', 'TodoWrite', 'TaskCreate', 'TaskUpdate', 'TaskList', 'TaskGet', 'AskUserQuestion'],
  },
  exitCodeOf(report) {
    const { status, rawOutput } = report.entry;
    const response = asObject(ownMeta(report).toolResponse);
    if (CLAUDE.mayCompleteFailure(report)) return undefined;
    const failure = status === 'failed' ? EXIT_LINE.exec(asString(rawOutput) ?? '')?.[1] : undefined;
    if (failure !== undefined) return Number(failure);
    return report.streamed.exitCode ?? (status === 'completed' && 'stdout' in response ? 0 : undefined);
  },
  // Claude calls some failures completed, such as a grep that finds nothing, and then says what the code means.
  mayCompleteFailure(report) {
    const { returnCodeInterpretation, backgroundTaskId, interrupted } = asObject(ownMeta(report).toolResponse);
    return Boolean(returnCodeInterpretation || backgroundTaskId || interrupted) || GENERIC.mayCompleteFailure(report);
  },
  outputOf(report) {
    const { stdout, stderr, persistedOutputPath } = asObject(ownMeta(report).toolResponse);
    if (typeof stdout === 'string')
      return outputFrom([stdout, asString(stderr)].filter(Boolean).join('\n'), persistedOutputPath !== undefined);
    const text = asString(report.entry.rawOutput) ?? report.streamed.output ?? '';
    return EXIT_LINE.test(text) ? outputFrom(text.replace(EXIT_LINE, '')) : GENERIC.outputOf(report);
  },
  wasBlocked: (report) =>
    ['permission-rule', 'user-rejected'].includes(asString(ownMeta(report).nonExecutionKind) ?? ''),
  closesRefusedCallAs: 'failed',
  mergesEqualCalls: false,
  reportsSubagentCalls: true,
  tokenCounts: 'turn',
};

/** Each update has only some of these fields. */
function ownMeta({ metas }: Report): JsonObject {
  return Object.assign({}, ...metas.map(({ claudeCode }) => asObject(claudeCode)));
}
