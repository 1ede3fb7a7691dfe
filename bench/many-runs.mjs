// A database as someone has it who leaves the taps on: nine runs in ten are idle servers, and the rest are long.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';

/** @typedef {[connection: 0 | 1, from: string, message: object]} Sent */

const DOCS = join(import.meta.dirname, '../docs');
const TOOLS = ['search_code', 'read_issue', 'run_query', 'list_files', 'post_comment'];
const CALLS_PER_TURN = 10;
const CHUNKS_PER_CALL = 55;
const RUN_INTERVAL_MS = 20 * 60_000;

/** Texts are made of the manual's words, as often as it has them. */
const WORDS = readdirSync(DOCS)
  .filter((name) => name.endsWith('.md'))
  .flatMap((name) => readFileSync(join(DOCS, name), 'utf8').match(/[\w.,:-]{1,20}/g) ?? []);

let seed = 1;
/** @param {number} limit */
function below(limit) {
  seed = (seed * 48271) % 2147483647;
  return seed % limit;
}

/** @param {number} count */
const words = (count) => Array.from({ length: count }, () => WORDS[below(WORDS.length)]).join(' ');
const hex = () => [0, 1, 2].map(() => below(2 ** 30).toString(16)).join('');

/**
 * Adds runs to a database of ours, the first and then every tenth an agent's. Rows are written as they are, since to
 * mask gigabytes would take longer than all that is measured.
 * @param {string} path @param {{ runs: number, turns: number }} shape
 */
export function addRuns(path, { runs, turns }) {
  const db = new Database(path);
  const addRun = db.prepare('INSERT INTO runs (name, started_at) VALUES (?, ?)');
  const addConnection = db.prepare(`INSERT INTO connections
    (run_id, label, parent_id, protocol, name, name_guessed, mask, started_at) VALUES (?, ?, ?, ?, ?, 0, 1, ?)`);
  const addFrame = db.prepare('INSERT INTO frames (run_id, connection_id, at, sender, line) VALUES (?, ?, ?, ?, ?)');
  const write = db.transaction((/** @type {number} */ number) => {
    const isIdle = number % 10 !== 0;
    let at = Date.UTC(2026, 0, 1) + number * RUN_INTERVAL_MS;
    const run = addRun.run(`${isIdle ? 'idle' : 'agent'}-${number}`, at).lastInsertRowid;
    const agent = isIdle ? null : addConnection.run(run, '1', null, 'acp', `agent-${number % 3}`, at).lastInsertRowid;
    const server = addConnection.run(run, '2', agent, 'mcp', 'tracker', at).lastInsertRowid;
    for (const [connection, from, message] of isIdle ? greeting() : conversation(turns)) {
      at += 1 + below(50);
      addFrame.run(run, connection ? server : agent, at, from, JSON.stringify({ jsonrpc: '2.0', ...message }));
    }
    db.prepare('UPDATE runs SET last_frame_at = ? WHERE id = ?').run(at, run);
    db.prepare('UPDATE connections SET ended_at = ?, exit_code = 0 WHERE run_id = ?').run(at + 1, run);
  });
  for (let number = 0; number < runs; number++) write(number);
  db.close();
}

/** @returns {Generator<Sent>} */
function* greeting() {
  const common = { protocolVersion: '2025-11-25', capabilities: { tools: {} } };
  const info = { name: 'tracker', version: '1.0.0' };
  const inputSchema = { type: 'object', properties: { query: { type: 'string' } } };
  const tools = TOOLS.map((name) => ({ name, description: words(300), inputSchema }));
  yield [1, 'client', { id: 1, method: 'initialize', params: { ...common, clientInfo: info } }];
  yield [1, 'server', { id: 1, result: { ...common, serverInfo: info } }];
  yield [1, 'client', { method: 'notifications/initialized' }];
  yield [1, 'client', { id: 2, method: 'tools/list', params: {} }];
  yield [1, 'server', { id: 2, result: { tools } }];
}

/** @param {number} turns @returns {Generator<Sent>} */
function* conversation(turns) {
  const sessionId = hex();
  const mcpServers = [{ name: 'tracker', command: 'tracker', args: [], env: [] }];
  /** @type {(fields: object) => Sent} */
  const update = (fields) => [0, 'agent', { method: 'session/update', params: { sessionId, update: fields } }];
  yield [0, 'client', { id: 1, method: 'initialize', params: { protocolVersion: 1, clientCapabilities: {} } }];
  yield [0, 'agent', { id: 1, result: { protocolVersion: 1, agentCapabilities: {} } }];
  yield [0, 'client', { id: 2, method: 'session/new', params: { cwd: '/project', mcpServers } }];
  yield* greeting();
  yield [0, 'agent', { id: 2, result: { sessionId } }];
  for (let turn = 1; turn <= turns; turn++) {
    const id = `turn-${turn}`;
    yield [
      0,
      'client',
      { id, method: 'session/prompt', params: { sessionId, prompt: [{ type: 'text', text: words(40) }] } },
    ];
    for (let count = 0; count < CALLS_PER_TURN; count++) yield* call(update);
    yield update({
      sessionUpdate: 'usage_update',
      used: 1000,
      size: 200_000,
      cost: { amount: turn / 8, currency: 'USD' },
    });
    const usage = { inputTokens: 9000, outputTokens: 1000, totalTokens: 10_000 };
    yield [0, 'agent', { id, result: { stopReason: 'end_turn', usage } }];
  }
}

/** One call in fifty fails. @param {(fields: object) => Sent} update @returns {Generator<Sent>} */
function* call(update) {
  const [id, toolCallId, name, isError] = [hex(), hex(), TOOLS[below(TOOLS.length)], below(50) === 0];
  const input = { query: words(8) };
  const text = { type: 'text', text: `${hex()} ${words(isError ? 30 : 650)}` };
  const title = `mcp__tracker__${name}`;
  yield update({ sessionUpdate: 'tool_call', toolCallId, title, status: 'in_progress', rawInput: input });
  yield [1, 'client', { id, method: 'tools/call', params: { name, arguments: input } }];
  yield [1, 'server', { id, result: { content: [text], isError } }];
  const content = [{ type: 'content', content: text }];
  yield update({ sessionUpdate: 'tool_call_update', toolCallId, status: isError ? 'failed' : 'completed', content });
  for (let count = 0; count < CHUNKS_PER_CALL; count++)
    yield update({ sessionUpdate: 'agent_message_chunk', content: { type: 'text', text: `${words(4)} ` } });
}
