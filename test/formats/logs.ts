import { Readable } from 'node:stream';
import { importRuns, openRecording } from 'agent-taps';
import { newDb } from '../support/processes.js';
import { callTool, notification, request, response, textResult, update } from '../support/recordings.js';

export const START = Date.UTC(2026, 2, 5, 14, 29, 35, 500);
export const STEP_MS = 100;

/** A step is who sent a frame, and its line. */
export const out = (message) => ['client', typeof message === 'string' ? message : JSON.stringify(message)];
export const back = (message) => ['peer', out(message)[1]];

export const mcpSteps = (args = { q: 'é😀' }) => [
  out(request(0, 'initialize', { protocolVersion: '2025-11-25' })),
  back(response(0, { protocolVersion: '2025-11-25', serverInfo: { name: 'notes' } })),
  out(notification('notifications/initialized')),
  out(callTool(1, 'find', args)),
  back(response(1, textResult('found'))),
];

export const acpSteps = (rawInput = { q: 'é😀' }, sessionId = 's1') => [
  out(request(0, 'initialize', { protocolVersion: 1 })),
  back(response(0, { protocolVersion: 1, agentInfo: { name: 'helper' } })),
  out(request(1, 'session/new', { cwd: '/project', mcpServers: [] })),
  back(response(1, { sessionId })),
  out(request(2, 'session/prompt', { sessionId, prompt: [] })),
  back(update(sessionId, { sessionUpdate: 'tool_call', toolCallId: 't1', title: 'Read', rawInput })),
  back(response(2, { stopReason: 'end_turn' })),
];

const iso = (index, start) => new Date(start + index * STEP_MS).toISOString();
const local = (index, start) => iso(index, start).slice(0, -1).replace('T', ' ');
const joined = (lines) => lines.map((line) => `${line}\n`).join('');
/** Lets a test write an integer that JavaScript would round. */
const withBigIntegers = (text) => text.replace(/"(\d{19,})n"/g, '$1');

function zedEntry([from, line]) {
  const { id = null, method, params, result, error } = JSON.parse(line.replace(/:(\d{19,})/g, ':"$1n"'));
  const _type = method === undefined ? 'response' : id === null ? 'notification' : 'request';
  const _direction = from === 'client' ? 'outgoing' : 'incoming';
  return { _direction, _type, id, method: method ?? 'its/method', params: params ?? result ?? error ?? null };
}

/** Each writes steps as its tool would, in UTC, from the second step of time on. */
export const LOGS = {
  jetbrains: {
    steps: acpSteps,
    write: (steps, start = START) =>
      joined(
        steps.map(([from, line], index) => {
          const prefix = `${local(index + 1, start).replace('.', ',')} [${String(index * STEP_MS).padStart(7)}]`;
          return `${prefix}   FINE - AcpTransport - ${from === 'client' ? 'OUT' : 'IN'}: ${line}`;
        }),
      ),
  },
  zed: { steps: acpSteps, write: (steps) => withBigIntegers(JSON.stringify(steps.map(zedEntry), null, 2)) },
  'acp-devtools': {
    steps: acpSteps,
    write: (steps, start = START, session = {}) =>
      JSON.stringify(
        {
          version: 1,
          exportedAt: start,
          tool: { name: 'acp-devtools', version: '0.3.0' },
          session: { id: 7, agentCommand: 'npx helper --token hunter2', startedAt: start, endedAt: null, ...session },
          messages: steps.map(([from, raw], index) => ({
            seq: index + 1,
            timestamp: start + (index + 1) * STEP_MS,
            direction: from === 'client' ? 'editor-to-agent' : 'agent-to-editor',
            raw,
            payload: { messages: [{ nested: [] }] },
          })),
        },
        null,
        4,
      ),
  },
  'claude-desktop': {
    steps: mcpSteps,
    write: (steps, start = START) =>
      joined(
        [
          'Initializing server...',
          ...steps.map(([from, line]) => `Message from ${from === 'client' ? 'client' : 'server'}: ${line}`),
        ].map((text, index) => `${iso(index, start)} [notes] [info] ${text} { metadata: undefined }`),
      ),
  },
  vscode: {
    steps: mcpSteps,
    write: (steps, start = START) =>
      joined([
        ...[
          '[info] Starting server notes',
          '[info] Starting server from LocalProcess extension host',
          '[debug] Server command line: node notes.js --token hunter2',
          '[info] Connection state: Running',
        ].map((text) => `${local(0, start)} ${text}`),
        ...steps.map(
          ([from, line], index) =>
            `${local(index + 1, start)} [debug] [${from === 'client' ? 'editor -> server' : 'server -> editor'}] ${line}`,
        ),
      ]),
  },
  jsonrpc: {
    steps: acpSteps,
    write: (steps, start = START) =>
      joined(
        steps.map(
          ([from, line], index) =>
            `{"ts":"${iso(index + 1, start)}","dir":"${from === 'client' ? 'out' : 'in'}","msg":${line}}`,
        ),
      ),
  },
  'mcp-cassette': {
    steps: mcpSteps,
    write: (steps, start = START) =>
      joined([
        JSON.stringify({
          type: 'header',
          cassetteVersion: 2,
          startedAt: iso(0, start),
          command: ['node', 'notes.js', '--token', 'hunter2'],
        }),
        ...steps.map(
          ([from, line], index) =>
            `{"type":"frame","t":${(index + 1) * STEP_MS},"dir":"${from === 'client' ? 'c2s' : 's2c'}","frame":${line}}`,
        ),
      ]),
  },
  mcpsnoop: {
    steps: mcpSteps,
    write: (steps, start = START) =>
      joined(
        [['meta', '{"command":["node","notes.js","--token","hunter2"],"cwd":"/project"}'], ...steps].map(
          ([from, raw, more], index) => {
            const direction = { client: 'c2s', peer: 's2c' }[from] ?? from;
            const entry = { session_id: `notes-${start}`, server_label: 'notes', seq: index + 1 };
            const json = JSON.stringify({ ...entry, ts: iso(index, start), direction, ...more });
            return raw === undefined ? json : `${json.slice(0, -1)},"raw":${raw}}`;
          },
        ),
      ),
  },
};

export const FORMATS = Object.keys(LOGS);
export const LINE_FORMATS = ['jetbrains', 'claude-desktop', 'vscode', 'mcpsnoop', 'jsonrpc', 'mcp-cassette'];
export const sampleOf = (format) => LOGS[format].write(LOGS[format].steps());

/** Imports a text or bytes, and gives the result together with what the database then has. */
export async function load(content, { db = newDb(), ...options } = {}) {
  const [result] = await importRuns(Readable.from([content].flat()), { db, tz: 'UTC', ...options });
  const run = openRecording(db).run(result.name);
  const { connections } = openRecording(db)
    .runs()
    .find(({ name }) => name === result.name);
  const frames = run.frames();
  const steps = frames.filter(({ from }) => from !== 'stderr');
  return {
    db,
    result,
    run,
    connections,
    frames,
    steps: steps.map(({ from, line }) => [from === 'client' ? from : 'peer', line]),
    never: (tool, more) => run.evaluateToolCall(tool, { count: 0, ...more }).outcome,
  };
}
