import { asObject, asString, type JsonObject } from '../../text/json.js';
import type { Report } from '../acp/reports.js';
import { GENERIC, outputFrom } from './generic.js';
import { DUMMY_KEY, type Preset, PURPOSE, use } from './preset.js';
import type { Profile } from './profile.js';

const EXIT_LINE = /^Exit code (\d+)(?:\n|$)/;

const PRESET: Preset = {
  name: 'claude',
  command: ['claude-agent-acp'],
  install: 'npm install -g @agentclientprotocol/claude-agent-acp',
  variables: /^(?:ANTHROPIC|CLAUDE)_/,
  scripted: {
    env: (url) => ({
      ANTHROPIC_API_KEY: DUMMY_KEY,
      ANTHROPIC_BASE_URL: url,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      // This is the default with Anthropic's own address.
      ENABLE_TOOL_SEARCH: 'true',
    }),
    // In its own default mode Claude asks the model for permission, and not the client.
    files: () => ({ '.claude/settings.json': JSON.stringify({ permissions: { defaultMode: 'default' } }) }),
    sideRequest: /^\[SUGGESTION MODE:/m,
    search: { find: (query) => use('ToolSearch', { query, max_results: 20 }) },
    readsBeforeChanging: true,
    shell: (command) => use('Bash', { command }),
    read: (file_path) => use('Read', { file_path }),
    write: (file_path, content) => use('Write', { file_path, content }),
    edit: ({ path, old, replacement }) => use('Edit', { file_path: path, old_string: old, new_string: replacement }),
    delegate: (prompt) =>
      use('Agent', { prompt, description: PURPOSE, subagent_type: 'general-purpose', run_in_background: false }),
  },
};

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
    delegate: ['Agent', 'Task', 'Workflow'],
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
  wasBlocked(report) {
    const { nonExecutionKind } = ownMeta(report);
    // Claude also says `user-rejected` of a call that was running when the user stopped its turn.
    const mayHaveBegun = (report.permissions.at(-1)?.outcome ?? 'allowed') === 'allowed';
    return nonExecutionKind === 'permission-rule' || (nonExecutionKind === 'user-rejected' && !mayHaveBegun);
  },
  closesRefusedCallAs: () => 'failed',
  mergesEqualCalls: false,
  // A skill may be set to run in a subagent. What that does is not reported, and nor is the work of a workflow.
  delegates: (report) =>
    report.metas.some((meta) => asObject(asObject(meta.claudeCode).toolResponse).status === 'forked'),
  reportsSubagentCalls(report) {
    const tool = CLAUDE.toolOf(report);
    return !CLAUDE.delegates?.(report) && !(tool && 'builtIn' in tool && tool.builtIn === 'Workflow');
  },
  tokenCounts: 'turn',
  preset: PRESET,
};

/** Merges the fields under `_meta.claudeCode`, since each update has only some of them. */
function ownMeta({ metas }: Report): JsonObject {
  return Object.assign({}, ...metas.map(({ claudeCode }) => asObject(claudeCode)));
}
