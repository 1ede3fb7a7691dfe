import { resolve } from 'node:path';
import { messageOf, TapsError } from '../text/errors.js';
import { asObject, asString, isObject, type JsonObject, parseJson } from '../text/json.js';
import type { Action } from './forms.js';
import type { MockSession } from './session.js';
import type { Fields } from './state.js';

const PERMISSION_OPTIONS = [
  { optionId: 'allow_once', name: 'Allow once', kind: 'allow_once' },
  { optionId: 'allow_always', name: 'Always allow', kind: 'allow_always' },
  { optionId: 'reject_once', name: 'Reject', kind: 'reject_once' },
  { optionId: 'reject_always', name: 'Always reject', kind: 'reject_always' },
];

/** What each of the page's forms sends. None waits for the client's answer, which the page sees in the traffic. */
export const PERFORM: Record<Action, (session: MockSession, fields: Fields) => void> = {
  message: (session, { text }) => session.say(required(text, 'text')),
  thought: (session, { text }) =>
    session.update('agent_thought_chunk', { content: { type: 'text', text: required(text, 'text') } }),
  toolCall: (session, { title, kind, status, input }) =>
    void session.startToolCall({ title: required(title, 'title'), kind, status, rawInput: jsonIn(input, 'input') }),
  toolUpdate: (session, { toolCallId, status, output }) =>
    session.update('tool_call_update', {
      toolCallId: required(toolCallId, 'tool call'),
      status,
      content: output ? [textContent(output)] : undefined,
    }),
  diff(session, fields) {
    const path = pathIn(session, fields);
    const content = [{ type: 'diff', path, oldText: fields.oldText || null, newText: fields.newText ?? '' }];
    session.startToolCall({
      title: `Edit ${fields.path}`,
      kind: 'edit',
      status: 'completed',
      content,
      locations: [{ path }],
    });
  },
  plan: (session, { steps = '' }) => session.update('plan', { entries: planEntries(steps) }),
  mode: (session, { mode }) => session.setMode(required(mode, 'mode')),
  permission(session, { toolCallId, title }) {
    const known = toolCallId || session.startToolCall({ title: required(title, 'title'), status: 'pending' });
    const toolCall = { toolCallId: known, title: title || undefined };
    void session.request('session/request_permission', { toolCall, options: PERMISSION_OPTIONS });
  },
  read(session, fields) {
    const range = { line: countIn(fields.line, 'first line'), limit: countIn(fields.limit, 'number of lines') };
    void session.request('fs/read_text_file', { path: pathIn(session, fields), ...range });
  },
  write: (session, fields) =>
    void session.request('fs/write_text_file', { path: pathIn(session, fields), content: fields.content ?? '' }),
  terminal: (session, { command }) => void runCommand(session, required(command, 'command')),
  raw(session, { method, kind, params }) {
    const value = jsonIn(params, 'params') ?? {};
    if (!isObject(value)) throw new TapsError('USAGE', 'The params must be a JSON object.');
    if (kind === 'request') void session.request(required(method, 'method'), value);
    else session.notify(required(method, 'method'), value);
  },
};

/** The whole life of a terminal, shown in a tool call as a real agent would. */
async function runCommand(session: MockSession, line: string): Promise<void> {
  const [command, ...flags] = process.platform === 'win32' ? ['cmd.exe', '/d', '/s', '/c'] : ['/bin/sh', '-c'];
  const created = await session.request('terminal/create', { command, args: [...flags, line], cwd: session.cwd });
  const terminalId = asString(asObject(created?.result).terminalId);
  if (terminalId === undefined) return;

  const content = [{ type: 'terminal', terminalId }];
  const toolCallId = session.startToolCall({ title: line, kind: 'execute', status: 'in_progress', content });
  const exit = await session.whileRunning(terminalId, line, session.request('terminal/wait_for_exit', { terminalId }));
  await session.request('terminal/output', { terminalId });
  session.update('tool_call_update', {
    toolCallId,
    status: asObject(exit?.result).exitCode === 0 ? 'completed' : 'failed',
  });
  await session.request('terminal/release', { terminalId });
}

/** A step on each line: `[x]` is done and `[>]` is under way. */
function planEntries(steps: string): JsonObject[] {
  const statuses: Fields = { x: 'completed', '>': 'in_progress' };
  return steps.split('\n').flatMap((line) => {
    const [, mark = ' ', content = ''] = /^(?:[-*] )?(?:\[([ x>])\])?\s*(.*)$/is.exec(line.trim()) ?? [];
    return content === '' ? [] : { content, priority: 'medium', status: statuses[mark.toLowerCase()] ?? 'pending' };
  });
}

function textContent(text: string): JsonObject {
  return { type: 'content', content: { type: 'text', text } };
}

function required(value: string | undefined, name: string): string {
  if (!value) throw new TapsError('USAGE', `The ${name} is missing.`);
  return value;
}

/** ACP's paths are absolute. */
function pathIn({ cwd }: MockSession, { path }: Fields): string {
  return resolve(cwd, required(path, 'path'));
}

function countIn(text: string | undefined, name: string): number | undefined {
  if (text && !/^\d{1,9}$/.test(text)) throw new TapsError('USAGE', `The ${name} must be a whole number.`);
  return text ? Number(text) : undefined;
}

function jsonIn(text: string | undefined, name: string): unknown {
  try {
    return text?.trim() ? parseJson(text) : undefined;
  } catch (error) {
    throw new TapsError('USAGE', `The ${name} must be JSON: ${messageOf(error)}`);
  }
}
