import { asObject, asString } from '../../text/json.js';
import { reportedText } from '../call.js';
import { contentAsOutput, GENERIC } from './generic.js';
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
  commandOf({ entry: { title } }) {
    const [, line = title?.replace(/ \[background\]$/, ''), folder] = DECORATED.exec(title ?? '') ?? [];
    return line ? { line, source: 'typed', folder } : undefined;
  },
  outputOf: (report) => {
    const output = contentAsOutput(report);
    return output?.text.startsWith('Command moved to background') ? undefined : output;
  },
  wasBlocked: ({ entry }) =>
    entry.status === 'failed' && /^Tool execution for ".*" denied by policy/.test(reportedText(entry) ?? ''),
  mayCompleteFailure: () => true,
  closesRefusedCallAs: 'failed',
  mergesEqualCalls: false,
  tokenCounts: 'turn',
};
