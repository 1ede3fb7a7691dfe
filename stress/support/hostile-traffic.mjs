// Conversations that are built to hurt whoever reads them.

const MIB = 1024 * 1024;
/** Just short of the longest frame that is kept whole. */
const LARGE = 60 * MIB;
const HOLE = '"<hole>"';

/** A text, or a text that is repeated to about a length. @typedef {string | [text: string, bytes: number]} Piece */
/** @typedef {{ protocol: 'acp' | 'mcp', client: Piece[], peer: Piece[] }} Conversation */

/** A line whose `"<hole>"` is filled with the pieces. @param {object} message @param {Piece[]} pieces @returns {Piece[]} */
function line(message, ...pieces) {
  const parts = `${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`.split(HOLE);
  return parts.flatMap((part, index) => (index === 0 ? [part] : [...pieces, part]));
}

/** @param {number} id @param {unknown} args @param {Piece[]} pieces */
const call = (id, args, ...pieces) =>
  line({ id, method: 'tools/call', params: { name: 'ping', arguments: args } }, ...pieces);

/** @param {{ value?: Piece[], result?: Piece[], schema?: Piece[], more?: Piece[] }} parts @returns {Conversation} */
function withServer({ value = ['1'], result = ['1'], schema = ['{}'], more = [] }) {
  const info = { name: 'hostile', version: '1' };
  const greeting = { protocolVersion: '2025-06-18', capabilities: { tools: {} } };
  const inputSchema = { type: 'object', properties: { value: '<hole>' } };
  return {
    protocol: 'mcp',
    client: [
      line({ id: 1, method: 'initialize', params: { ...greeting, clientInfo: info } }),
      line({ method: 'notifications/initialized' }),
      line({ id: 2, method: 'tools/list' }),
      call(3, { value: '<hole>' }, ...value),
      more,
    ].flat(),
    peer: [
      line({ id: 1, result: { ...greeting, serverInfo: info } }),
      line({ id: 2, result: { tools: [{ name: 'ping', inputSchema }] } }, ...schema),
      line({ id: 3, result: { content: [], structuredContent: { value: '<hole>' } } }, ...result),
    ].flat(),
  };
}

/** @param {{ input?: Piece[], args?: Piece[] }} parts @returns {Conversation} */
function withAgent({ input = ['{}'], args = ['""'] }) {
  const mcpServers = [{ name: 'given', command: 'given', args: ['<hole>'], env: [] }];
  const update = {
    sessionUpdate: 'tool_call',
    toolCallId: 't',
    title: 'ping',
    status: 'completed',
    rawInput: '<hole>',
  };
  return {
    protocol: 'acp',
    client: [
      line({ id: 1, method: 'initialize', params: { protocolVersion: 1 } }),
      line({ id: 2, method: 'session/new', params: { cwd: '/', mcpServers } }, ...args),
      line({ id: 3, method: 'session/prompt', params: { sessionId: 's', prompt: [{ type: 'text', text: 'go' }] } }),
    ].flat(),
    peer: [
      line({ id: 1, result: { protocolVersion: 1 } }),
      line({ id: 2, result: { sessionId: 's' } }),
      line({ method: 'session/update', params: { sessionId: 's', update } }, ...input),
      line({ id: 3, result: { stopReason: 'end_turn' } }),
    ].flat(),
  };
}

/** @param {number} depth @returns {Piece[]} */
const nested = (depth) => [
  ['[', depth],
  [']', depth],
];

/** @param {string} text @param {number} bytes @returns {Piece[]} */
const quoted = (text, bytes) => ['"', [text, bytes], '"'];

/** Each level tries the next one twice, and the last one fails. */
function doublingSchema(levels = 60) {
  const next = (/** @type {number} */ level) => ({ $ref: `#/properties/value/$defs/${level}` });
  const steps = Array.from({ length: levels }, (_, level) => [level, { anyOf: [next(level + 1), next(level + 1)] }]);
  return JSON.stringify({ ...next(0), $defs: Object.fromEntries([...steps, [levels, { type: 'null' }]]) });
}

/** @param {number} count */
function cancelledAgainAndAgain(count) {
  const cancel = line({ method: 'notifications/cancelled', params: { requestId: 9 } }).join('');
  const request = line({ id: 9, method: 'ping' }).join('');
  return [request.repeat(count), cancel.repeat(count)];
}

/** @param {number} count */
function manyKeys(count) {
  return `{${Array.from({ length: count }, (_, key) => `"k${key}":0`).join()}}`;
}

/** The bytes are those of Latin-1. @type {Record<string, () => Conversation>} */
export const SMALL = {
  'JSON 100,000 deep': () => withServer({ value: nested(1e5), result: nested(1e5), schema: nested(1e5) }),
  'the same from an agent, within a string': () => withAgent({ input: ['"{\\"a\\":', ...nested(1e5), '}"'] }),
  'a pattern that backtracks': () =>
    withServer({ value: [`"${'a'.repeat(60)}!"`], schema: ['{"type":"string","pattern":"^(a+)+$"}'] }),
  'a schema that doubles at each step': () => withServer({ schema: [doublingSchema()] }),
  'a schema that refers to itself': () => withServer({ schema: ['{"$ref":"#/properties/value"}'] }),
};

/** @type {Record<string, () => Conversation>} */
export const HUGE = {
  '30,000 open requests with one id': () => withServer({ more: cancelledAgainAndAgain(30_000) }),
  'a line of 1 GiB': () => withServer({ result: quoted('x', 1024 * MIB) }),
  'JSON 30 million deep': () => withServer({ result: nested(LARGE / 2) }),
  '20 million values in a line': () => withServer({ result: ['[', ['{},', LARGE], '{}]'] }),
  '1.9 million keys in a call': () => withServer({ value: [manyKeys(1.9e6)] }),
  '60 MiB of bytes that are no text': () => withServer({ result: [['\x00\xff', LARGE]] }),
  '60 MiB of URLs to mask': () => withAgent({ args: quoted('https://me:secret@host/?token=1\\n', LARGE) }),
};

/** @param {Piece[]} pieces */
export function* chunksOf(pieces) {
  for (const piece of pieces) {
    const [text, bytes] = typeof piece === 'string' ? [piece, piece.length] : piece;
    const [total, step] = [bytes - (bytes % text.length), text.length * Math.ceil(MIB / text.length)];
    const block = Buffer.alloc(Math.min(step, total), text, 'latin1');
    for (let done = 0; done < total; done += step) yield block.subarray(0, total - done);
  }
}
