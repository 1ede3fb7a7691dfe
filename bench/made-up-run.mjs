// A run in the interchange format: an agent that reports each call, and the server that gets it.
import { createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';

/** @typedef {{ calls: number, callsPerTurn: number }} Shape */
/** @typedef {[connection: string, from: string, message: object]} Sent */

export const RUN = 'bench';
export const TOOL = 'shipping_quote';
const [AGENT, SERVER] = ['1', '2'];
const sessionId = 'session-1';

/** @param {string} path @param {Shape} shape */
export function writeRun(path, shape) {
  return pipeline(function* () {
    for (const record of records(shape)) yield `${JSON.stringify(record)}\n`;
  }, createWriteStream(path));
}

/** @param {Shape} shape */
function* records({ calls, callsPerTurn }) {
  let at = Date.UTC(2026, 0, 1);
  yield { type: 'recording', format: 1 };
  yield { type: 'connection', id: AGENT, run: RUN, protocol: 'acp', name: 'agent', parent: null, at };
  yield { type: 'connection', id: SERVER, run: RUN, protocol: 'mcp', name: 'shipping', parent: AGENT, at };
  for (const [connection, from, message] of messages(calls, callsPerTurn))
    yield { type: 'frame', connection, at: ++at, from, line: JSON.stringify({ jsonrpc: '2.0', ...message }) };
  for (const connection of [SERVER, AGENT]) yield { type: 'end', connection, at: ++at };
}

/** @param {number} calls @param {number} callsPerTurn @returns {Generator<Sent>} */
function* messages(calls, callsPerTurn) {
  yield* opening();
  for (let first = 0; first < calls; first += callsPerTurn) {
    const id = `turn-${first}`;
    const prompt = [{ type: 'text', text: 'Quote these parcels.' }];
    yield [AGENT, 'client', { id, method: 'session/prompt', params: { sessionId, prompt } }];
    for (let number = first; number < Math.min(calls, first + callsPerTurn); number++) yield* call(number);
    yield [AGENT, 'agent', { id, result: { stopReason: 'end_turn' } }];
  }
}

/** @returns {Generator<Sent>} */
function* opening() {
  const mcpServers = [{ name: 'shipping', command: 'shipping-server', args: [], env: [] }];
  const greeting = { protocolVersion: '2025-11-25', capabilities: { tools: {} } };
  const info = { name: 'shipping', version: '1.0.0' };
  const properties = { weight_kg: { type: 'number' }, zone: { type: 'string' } };
  const tools = [{ name: TOOL, inputSchema: { type: 'object', properties, required: ['weight_kg', 'zone'] } }];
  yield [AGENT, 'client', { id: 1, method: 'initialize', params: { protocolVersion: 1, clientCapabilities: {} } }];
  yield [AGENT, 'agent', { id: 1, result: { protocolVersion: 1, agentCapabilities: {} } }];
  yield [AGENT, 'client', { id: 2, method: 'session/new', params: { cwd: '/project', mcpServers } }];
  yield [SERVER, 'client', { id: 1, method: 'initialize', params: { ...greeting, clientInfo: info } }];
  yield [SERVER, 'server', { id: 1, result: { ...greeting, serverInfo: info } }];
  yield [SERVER, 'client', { method: 'notifications/initialized' }];
  yield [SERVER, 'client', { id: 2, method: 'tools/list', params: {} }];
  yield [SERVER, 'server', { id: 2, result: { tools } }];
  yield [AGENT, 'agent', { id: 2, result: { sessionId } }];
}

/** Arguments repeat and no id is shared, so that joining the two sides has to choose. @param {number} number @returns {Generator<Sent>} */
function* call(number) {
  const [id, toolCallId] = [`request-${number}`, `call-${number}`];
  const input = { weight_kg: 1 + (number % 30), zone: 'local' };
  const text = { type: 'text', text: `${5 + 2 * input.weight_kg}.00 USD` };
  const title = `mcp__shipping__${TOOL}`;
  yield update({ sessionUpdate: 'tool_call', toolCallId, title, status: 'in_progress', rawInput: input });
  yield [SERVER, 'client', { id, method: 'tools/call', params: { name: TOOL, arguments: input } }];
  yield [SERVER, 'server', { id, result: { content: [text] } }];
  const content = [{ type: 'content', content: text }];
  yield update({ sessionUpdate: 'tool_call_update', toolCallId, status: 'completed', content });
  yield update({ sessionUpdate: 'agent_message_chunk', content: text });
}

/** @param {object} fields @returns {Sent} */
function update(fields) {
  return [AGENT, 'agent', { method: 'session/update', params: { sessionId, update: fields } }];
}
