import { notification, request, response, Script, textResult, update } from './recordings.js';

export const given = (name) => ({ name, command: '/bin/srv', args: [], env: [] });
export const text = (value) => ({ type: 'text', text: value });
export const shown = (value) => [{ type: 'content', content: text(value) }];
export const OPTIONS = [
  { optionId: 'yes', name: 'Allow', kind: 'allow_once' },
  { optionId: 'no', name: 'Reject', kind: 'reject_once' },
];

/** An agent with session `s`, and its server `shipping`, which lists `quote` and `book`. */
export class Conversation extends Script {
  #ids = 100;
  #terminals = new Set();

  constructor({ version = 1, servers = ['shipping'], client = {}, agentName = 'unknown', cwd = '/work' } = {}) {
    super();
    this.version = version;
    const info = { name: agentName, version: '1' };
    const mcpServers = servers.map((name) => ({ ...given(name), ...(version === 2 && { type: 'stdio' }) }));
    const [offer, answer] =
      version === 2
        ? [
            { info, capabilities: client },
            { info, capabilities: { session: { mcp: { stdio: {} } } } },
          ]
        : [{ clientCapabilities: client }, { agentInfo: info, agentCapabilities: { loadSession: true } }];
    this.acp = this.connection('acp', 'agent')
      .client(request('init', 'initialize', { protocolVersion: version, ...offer }))
      .peer(response('init', { protocolVersion: version, ...answer }))
      .client(request('new', 'session/new', { cwd, mcpServers }))
      .peer(response('new', { sessionId: 's' }));
    if (servers.includes('shipping')) this.mcp = this.listing('shipping');
  }

  listing(name, fields = {}, clientName = 'agent') {
    const tools = ['quote', 'book'].map((tool) => ({ name: tool, inputSchema: { type: 'object' } }));
    const [clientInfo, serverInfo] = [clientName, name].map((own) => ({ name: own, version: '1' }));
    return this.server(name, { parent: '1', ...fields })
      .client(request('i', 'initialize', { protocolVersion: '2025-11-25', capabilities: {}, clientInfo }))
      .peer(
        response('i', {
          protocolVersion: '2025-11-25',
          capabilities: { tools: {}, resources: {}, prompts: {} },
          serverInfo,
        }),
      )
      .client(request('l', 'tools/list'))
      .peer(response('l', { tools }));
  }

  /** The server lists its tools again, now with the names of their arguments. */
  declare(...names) {
    const inputSchema = { type: 'object', properties: Object.fromEntries(names.map((name) => [name, {}])) };
    const [id, tools] = [this.nextId(), ['quote', 'book'].map((name) => ({ name, inputSchema }))];
    this.mcp.client(request(id, 'tools/list')).peer(response(id, { tools }));
    return this;
  }

  nextId() {
    return this.#ids++;
  }

  /** Plays one turn. `ending` is its result, or its `idle` state. */
  turn(play = () => {}, ending = {}, session = 's') {
    const id = this.nextId();
    const end = { stopReason: 'end_turn', ...ending };
    this.acp.client(request(id, 'session/prompt', { sessionId: session, prompt: [text('go')] }));
    if (this.version === 2)
      this.acp
        .peer(response(id, { messageId: `m${id}` }))
        .peer(update(session, { sessionUpdate: 'state_update', state: 'running' }));
    play(this);
    if (this.version === 2) this.tell('state_update', { state: 'idle', ...end }, session);
    else this.acp.peer(response(id, end));
    return this;
  }

  tell(sessionUpdate, fields, session = 's') {
    this.acp.peer(update(session, { sessionUpdate, ...fields }));
    return this;
  }

  say(words, fields = {}) {
    return this.tell('agent_message_chunk', { content: text(words), ...fields });
  }

  begin(toolCallId, fields = {}, session = 's') {
    const kind = this.version === 2 ? 'tool_call_update' : 'tool_call';
    return this.tell(kind, { toolCallId, title: 'mcp__shipping__quote', status: 'in_progress', ...fields }, session);
  }

  finish(toolCallId, status = 'completed', session = 's') {
    return this.tell('tool_call_update', { toolCallId, status }, session);
  }

  /** Ends a call with more than a status. */
  finishWith(toolCallId, fields) {
    return this.tell('tool_call_update', { toolCallId, status: 'completed', ...fields });
  }

  send(tool, args = {}, result = textResult('ok')) {
    this.mcp.call(this.nextId(), tool, args, result);
    return this;
  }

  /** A call that is reported truthfully. */
  call(tool, args = {}, result = textResult('ok')) {
    const id = `call-${this.nextId()}`;
    return this.begin(id, { title: `mcp__shipping__${tool}`, rawInput: args })
      .send(tool, args, result)
      .finish(id, result.isError ? 'failed' : 'completed');
  }

  /** A request of the agent's, with the client's result. */
  ask(method, params, result) {
    const id = this.nextId();
    this.acp.peer(request(id, method, { sessionId: 's', ...params })).client(response(id, result));
    if (method === 'terminal/create') this.#terminals.add(result.terminalId);
    return this;
  }

  releaseTerminals() {
    for (const terminalId of this.#terminals) this.ask('terminal/release', { terminalId }, {});
    this.#terminals.clear();
    return this;
  }

  permit(toolCallId, optionId, fields = {}) {
    return this.ask(
      'session/request_permission',
      { toolCall: { toolCallId, ...fields }, options: OPTIONS },
      { outcome: { outcome: 'selected', optionId } },
    );
  }

  cancel() {
    this.acp.client(notification('session/cancel', { sessionId: 's' }));
    return this;
  }
}

export const FAILED = textResult('no', { isError: true });

export const runOfTurn = (play, options) => new Conversation(options).turn(play).run();
export const verdictsOf = (run) => run.calls().map(({ verdict }) => verdict);
export const rulesOf = (run, options) => run.evaluateChecks(options).findings.map(({ rule }) => rule);
export const outcomesOf = (run, ...expectations) => run.evaluate(expectations).map(({ outcome }) => outcome);
