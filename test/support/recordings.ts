import { Readable } from 'node:stream';
import { importRuns, openRecording } from 'agent-taps';
import { newDb } from './processes.js';

export const request = (id, method, params = {}) => ({ jsonrpc: '2.0', id, method, params });
export const notification = (method, params = {}) => ({ jsonrpc: '2.0', method, params });
export const response = (id, result) => ({ jsonrpc: '2.0', id, result });
export const failure = (id, code = -32603) => ({ jsonrpc: '2.0', id, error: { code, message: 'failed' } });
export const callTool = (id, name, args = {}, more = {}) =>
  request(id, 'tools/call', { name, arguments: args, ...more });
export const textResult = (text, more = {}) => ({ content: [{ type: 'text', text }], ...more });
export const update = (sessionId, fields) => notification('session/update', { sessionId, update: fields });
export const ndjson = (...messages) => messages.map((message) => `${JSON.stringify(message)}\n`).join('');

/** Writes an interchange file line by line, a millisecond apart. */
export class Script {
  lines = [{ type: 'recording', format: 1 }];
  #open = new Set();
  #count = 0;

  constructor(
    public name = 'test',
    public at = 1_700_000_000_000,
  ) {}

  connection(protocol, name, fields = {}) {
    const id = String(++this.#count);
    this.lines.push({ type: 'connection', id, run: this.name, protocol, name, parent: null, at: this.at++, ...fields });
    this.#open.add(id);
    const send =
      (from) =>
      (message, more = {}) => {
        const line = typeof message === 'string' ? message : JSON.stringify(message);
        this.lines.push({ type: 'frame', connection: id, at: this.at++, from, line, ...more });
        return side;
      };
    const side = {
      id,
      client: send('client'),
      peer: send(protocol === 'acp' ? 'agent' : 'server'),
      stderr: send('stderr'),
      /** A call with its answer. */
      call: (requestId, tool, args, result = textResult('ok')) =>
        side.client(callTool(requestId, tool, args)).peer(response(requestId, result)),
      end: (more = {}) => {
        this.#open.delete(id);
        this.lines.push({ type: 'end', connection: id, at: this.at++, ...more });
      },
      neverEnd: () => this.#open.delete(id),
    };
    return side;
  }

  server(name = 'shipping', fields = {}) {
    return this.connection('mcp', name, fields);
  }

  /** An agent that has been initialized, and has session `s` with the given servers. */
  agent(mcpServers = [], version = 1) {
    return this.connection('acp', 'agent')
      .client(request('init', 'initialize', { protocolVersion: 2 }))
      .peer(response('init', { protocolVersion: version }))
      .client(request('new', 'session/new', { cwd: '/', mcpServers }))
      .peer(response('new', { sessionId: 's' }));
  }

  text() {
    const ends = [...this.#open].map((connection) => ({ type: 'end', connection, at: this.at }));
    return ndjson(...this.lines, ...ends);
  }

  async run(db = newDb()) {
    await importRuns(Readable.from([this.text()]), { db });
    return openRecording(db).run(this.name);
  }
}
