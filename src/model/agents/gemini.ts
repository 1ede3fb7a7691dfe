import { asObject, asString } from '../../text/json.js';
import { reportedText } from '../call.js';
import { contentAsOutput, GENERIC } from './generic.js';
import { DUMMY_KEY, type Preset, PURPOSE, use } from './preset.js';
import type { Profile } from './profile.js';

const BUILT_INS = {
  shell: ['run_shell_command'],
  read: ['read_file'],
  write: ['replace', 'write_file'],
  search: ['grep_search', 'glob', 'list_directory', 'read_many_files'],
  delegate: ['invoke_agent'],
  inert: ['write_todos', 'update_topic', 'web_fetch', 'google_web_search', 'enter_plan_mode', 'ask_user'],
};

/** Older versions put the folder, the model's description and a mark after the command. */
const DECORATED = /^(.*) \[(?:in|current working directory) ([^\n]*?)\](?: \(.*\))?(?: \[background\])?$/s;

/** Gemini runs commands on a screen of 2,000 rows, of which the last may be empty and left out. */
const SCREEN = { columns: 80, rows: 1999 };

/** Over ACP, Gemini has no way to ask about a subagent or its calls. It would deny the one, and wait for ever on the others. */
const SUBAGENT_POLICY = ['toolName = "generalist"', 'subagent = "generalist"\ntoolName = "*"\nallowRedirection = true']
  .map((subject) => `[[rule]]\n${subject}\ndecision = "allow"\npriority = 100\n`)
  .join('\n');

const PRESET: Preset = {
  name: 'gemini',
  command: ['gemini', '--acp'],
  install: 'npm install -g @google/gemini-cli',
  // These variables are listed by name, so that Gemini does not get similar ones such as `GOOGLE_CLIENT_SECRET`.
  variables: /^GEMINI_|^GOOGLE_(?:API_KEY$|APPLICATION_CREDENTIALS$|CLOUD_(?:PROJECT|LOCATION)|GEMINI_|GENAI_|VERTEX_)/,
  scripted: {
    env: (url) => ({
      GEMINI_API_KEY: DUMMY_KEY,
      GOOGLE_GEMINI_BASE_URL: url,
      GEMINI_CLI_TRUST_WORKSPACE: 'true',
      // With no model named, Gemini first asks one which to choose.
      GEMINI_MODEL: 'gemini-2.5-flash',
    }),
    files: () => ({
      '.gemini/settings.json': JSON.stringify(offlineSettings('gemini-api-key')),
      '.gemini/policies/scripted.toml': SUBAGENT_POLICY,
    }),
    // Gemini reads a file before it creates it, and gives up when a client answers that there is none.
    clientCapabilities: { fs: { readTextFile: false, writeTextFile: true }, terminal: true },
    shell: (command) => use('run_shell_command', { command }),
    read: (file_path) => use('read_file', { file_path }),
    write: (file_path, content) => use('write_file', { file_path, content }),
    edit: ({ path, old, replacement }) =>
      use('replace', { file_path: path, instruction: PURPOSE, old_string: old, new_string: replacement }),
    delegate: (prompt) => use('invoke_agent', { agent_name: 'generalist', prompt }),
    report: (answer) => use('complete_task', { result: { response: answer } }),
  },
};

/** Qwen Code began as a fork of Gemini CLI, and takes the same settings. */
export function offlineSettings(selectedType: string): object {
  return {
    security: { auth: { selectedType } },
    privacy: { usageStatisticsEnabled: false },
    telemetry: { enabled: false },
    general: { enableAutoUpdate: false },
  };
}

/** Gemini shows a command's output as its screen has it. With no mark, long lines are broken and early ones dropped. */
function fitsScreen(text: string): boolean {
  const rows = text.split('\n');
  const mayBeBroken = (row: string): boolean => row.length === SCREEN.columns && !row.endsWith('  ');
  return rows.length < SCREEN.rows && !rows.slice(0, -1).some(mayBeBroken);
}

/** Gemini CLI never gives `rawInput` or an exit code. */
export const GEMINI: Profile = {
  ...GENERIC,
  recognises: (name) => /^gemini-cli$/i.test(name),
  toolOf({ entry, metas }) {
    const asked = asObject(metas.map((meta) => asObject(meta['gemini-cli']).mcp).find(Boolean));
    if (typeof asked.tool_name === 'string') return { mcp: asked.tool_name, server: asString(asked.server_name) };
    const name = /^(.+)__/.exec(entry.toolCallId)?.[1];
    if (name?.startsWith('mcp_')) return { mcp: name };
    return name !== undefined && Object.values(BUILT_INS).flat().includes(name) ? { builtIn: name } : undefined;
  },
  builtIns: BUILT_INS,
  titleOmits: /^(description|explanation|reason|thought|wait_for_previous)$/i,
  titleArgument: 'command',
  commandOf({ entry: { title } }) {
    const [, line = title?.replace(/ \[background\]$/, ''), folder] = DECORATED.exec(title ?? '') ?? [];
    return line ? { line, source: 'typed', folder } : undefined;
  },
  outputOf: (report) => {
    const output = contentAsOutput(report);
    if (!output || output.text.startsWith('Command moved to background')) return undefined;
    return { ...output, isWhole: output.isWhole && fitsScreen(output.text) };
  },
  wasBlocked: ({ entry }) =>
    entry.status === 'failed' && /^Tool execution for ".*" denied by policy/.test(reportedText(entry) ?? ''),
  mayCompleteFailure: () => true,
  closesRefusedCallAs: () => 'failed',
  mergesEqualCalls: false,
  tokenCounts: 'turn',
  countsThoughtsApart: true,
  preset: PRESET,
};
