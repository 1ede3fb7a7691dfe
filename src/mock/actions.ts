import { randomUUID } from 'node:crypto';
import { resolve } from 'node:path';
import { formatPatch, structuredPatch } from 'diff';
import { messageOf, TapsError } from '../text/errors.js';
import { isObject, type JsonObject, parseJson } from '../text/json.js';
import type { SessionChannel } from './channel.js';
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
  message: ({ channel }, { text }) => channel.say(required(text, 'text')),
  thought: ({ channel }, { text }) => channel.say(required(text, 'text'), 'agent_thought_chunk'),
  toolCall: ({ channel }, { title, kind, status, input }) =>
    void channel.startToolCall({ title: required(title, 'title'), kind, status, rawInput: jsonIn(input, 'input') }),
  toolUpdate: ({ channel }, { toolCallId, status, output }) =>
    channel.update('tool_call_update', {
      toolCallId: required(toolCallId, 'tool call'),
      status,
      content: output ? [textContent(output)] : undefined,
    }),
  diff({ channel }, fields) {
    const path = pathIn(channel, fields);
    channel.startToolCall({
      title: `Edit ${fields.path}`,
      kind: 'edit',
      status: 'completed',
      content: [diffOf(channel.version, path, fields)],
      locations: [{ path }],
    });
  },
  plan({ channel }, { steps = '' }) {
    const entries = planEntries(steps);
    if (channel.version < 2) channel.update('plan', { entries });
    else channel.update('plan_update', { plan: { type: 'items', planId: 'mock-plan', entries } });
  },
  mode: ({ channel }, { mode }) => channel.setMode(required(mode, 'mode')),
  permission({ channel, turns }, { toolCallId, title }) {
    const known = toolCallId || channel.startToolCall({ title: required(title, 'title'), status: 'pending' });
    const toolCall = { toolCallId: known, title: title || undefined };
    const question =
      channel.version < 2
        ? { toolCall }
        : { title: title || channel.toolCalls.get(known)?.title || known, subject: { type: 'tool_call', toolCall } };
    void turns.waitForUser(() =>
      channel.request('session/request_permission', { ...question, options: PERMISSION_OPTIONS }),
    );
  },
  read({ channel }, fields) {
    const range = { line: countIn(fields.line, 'first line'), limit: countIn(fields.limit, 'number of lines') };
    void channel.request('fs/read_text_file', { path: pathIn(channel, fields), ...range });
  },
  write: ({ channel }, fields) =>
    void channel.request('fs/write_text_file', { path: pathIn(channel, fields), content: fields.content ?? '' }),
  terminal: ({ commands }, { command }) => void commands.run(required(command, 'command')),
  shownTerminal: ({ channel }, fields) => showTerminal(channel, fields),
  raw({ channel }, { method, kind, params }) {
    const value = jsonIn(params, 'params') ?? {};
    if (!isObject(value)) throw new TapsError('USAGE', 'The params must be a JSON object.');
    if (kind === 'request') void channel.request(required(method, 'method'), value);
    else channel.notify(required(method, 'method'), value);
  },
};

/** ACP v2 has a patch where v1 has the two texts. */
function diffOf(version: number, path: string, { oldText, newText = '' }: Fields): JsonObject {
  if (version < 2) return { type: 'diff', path, oldText: oldText || null, newText };
  const patch = structuredPatch(oldText ? path : '/dev/null', path, oldText ?? '', newText);
  const text = formatPatch({ ...patch, isGit: true, isCreate: !oldText });
  return {
    type: 'diff',
    changes: [{ operation: oldText ? 'modify' : 'add', path }],
    patch: { format: 'git_patch', text },
  };
}

/** In ACP v2 a terminal is the agent's own, and the client only shows it. */
function showTerminal(session: SessionChannel, { command, output = '', exitCode: code }: Fields): void {
  const [title, exitCode] = [required(command, 'command'), countIn(code, 'exit code') ?? 0];
  const terminalId = randomUUID();
  session.update('terminal_update', { terminalId, command: title, cwd: session.cwd });
  const content = [{ type: 'terminal', terminalId }];
  const toolCallId = session.startToolCall({ title, kind: 'execute', status: 'in_progress', content });
  if (output) session.update('terminal_output_chunk', { terminalId, data: Buffer.from(output).toString('base64') });
  session.update('terminal_update', { terminalId, exitStatus: { exitCode } });
  session.update('tool_call_update', { toolCallId, status: exitCode === 0 ? 'completed' : 'failed' });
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
function pathIn({ cwd }: SessionChannel, { path }: Fields): string {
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
