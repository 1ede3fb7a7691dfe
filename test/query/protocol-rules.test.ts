import { describe, expect, test } from 'vitest';
import { RunFold } from '../../dist/model/run.js';
import { allRules } from '../../dist/query/check/rules.js';
import { RunCheck } from '../../dist/query/check/run-check.js';
import { partsOf } from '../support/captures.js';
import { Conversation, given, OPTIONS, text } from '../support/conversations.js';
import { callTool, failure, notification, request, response, Script, textResult } from '../support/recordings.js';

// Each case plays a fault if `bad` is true, and otherwise the nearest legal traffic.

const INFO = { name: 'x', version: '1' };
const MODERN = '2026-07-28';
const META = 'io.modelcontextprotocol/';

function findingsOf(records, changes = {}) {
  const parts = partsOf(records);
  const connections = parts.connections.map((connection) => ({ ...connection, ...changes }));
  const [fold, check] = [new RunFold().include(connections), new RunCheck().include(connections)];
  for (const frame of parts.frames) check.add(fold.add(frame));
  // A server that is only named has no recording, which is beside the point here.
  return check.report({ ...fold.model(), unrecordedServers: [] }).findings;
}

const acp =
  (play, options = {}) =>
  (bad) => {
    const c = new Conversation({ servers: [], client: { terminal: true, fs: { readTextFile: true } }, ...options });
    c.request = (method, params, result, meanwhile = () => {}) => {
      const id = c.nextId();
      c.acp.client(request(id, method, { sessionId: 's', ...params }));
      meanwhile();
      c.acp.peer(response(id, result));
      return c;
    };
    c.offer = (more) => {
      const answer = c.lines.findLast(({ line }) => line?.includes('"id":"init","result"'));
      answer.line = JSON.stringify(response('init', { ...JSON.parse(answer.line).result, ...more }));
      return c;
    };
    c.echo = (messageId = 'm100') => c.tell('user_message', { messageId, content: [] });
    c.wait = () => Object.assign(c, { at: c.at + 1000 });
    play(c, bad);
    return c.lines;
  };
const v2 = (play) => acp(play, { version: 2, client: {} });
const NEW = { cwd: '/', mcpServers: [] };
const sessionsCan = (...names) => ({
  agentCapabilities: { sessionCapabilities: Object.fromEntries(names.map((name) => [name, {}])) },
});
const done = (title) => ({ title, status: 'completed' });

const mcp =
  (play, protocolVersion = '2025-11-25') =>
  (bad) => {
    const script = new Script();
    const s = script.server();
    const isModern = protocolVersion === MODERN;
    const offered = { sampling: { tools: {} }, elicitation: {} };
    const capabilities = { tools: {}, prompts: { listChanged: true }, tasks: { requests: { tools: { call: {} } } } };
    const meta = isModern ? { [`${META}protocolVersion`]: MODERN, [`${META}clientCapabilities`]: offered } : {};
    if (!isModern)
      s.client(request('i', 'initialize', { protocolVersion, capabilities: offered, clientInfo: INFO })).peer(
        response('i', { protocolVersion, capabilities, serverInfo: INFO }),
      );
    let ids = 0;
    s.ask = (method, params, result, meanwhile = () => {}, more = {}) => {
      const id = ++ids;
      s.client(request(id, method, { ...params, _meta: { ...meta, ...params._meta } }), more);
      meanwhile();
      return s.peer(response(id, { ...(isModern && { resultType: 'complete' }), ...result }));
    };
    s.list = (tools, more) => s.ask('tools/list', {}, { tools, ttlMs: 0, cacheScope: 'public', ...more });
    s.use = (params, result = textResult('ok'), meanwhile?) =>
      s.ask('tools/call', { name: 't', ...params }, result, meanwhile);
    s.tell = (method, params) => s.peer(notification(`notifications/${method}`, params));
    play(s, bad);
    return script.lines;
  };
const modern = (play) => mcp(play, MODERN);
const tool = (schema = {}, more = {}) => ({ name: 't', inputSchema: { type: 'object', ...schema }, ...more });
const withProperty = (a) => tool({ properties: { a } });
const TOKEN = { _meta: { progressToken: 'p' } };
const task = (status, more) => ({ taskId: 'k', status, ...more });
const asking = (more) => ({ resultType: 'input_required', ...more });
const post = (headers) => ({
  http: {
    request: 1,
    method: 'POST',
    headers: { host: 'h', accept: 'application/json, text/event-stream', ...headers },
  },
});

const started = (protocol, play) => (bad) => {
  const script = new Script();
  play(script.connection(protocol, 'x', { command: ['x'] }), bad);
  return script.lines;
};
const greet = (s, id, protocolVersion = '2025-11-25') =>
  s
    .client(request(id, 'initialize', { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: INFO }))
    .peer(response(id, { protocolVersion, capabilities: { tools: {} }, serverInfo: INFO }));
const READY = notification('notifications/initialized');
const select = (currentValue, key = 'id') => ({
  [key]: 'model',
  name: 'M',
  type: 'select',
  currentValue,
  options: [{ group: 'g', groupId: 'g', name: 'G', options: [{ value: 'small', name: 'S' }] }],
});
const askAndCancel = (c, bad, subject) =>
  c
    .ask(
      'session/request_permission',
      { ...subject, options: bad ? [] : OPTIONS },
      { outcome: { outcome: 'cancelled' } },
    )
    .cancel();
const sample = (s, messages) =>
  s.peer(request('q', 'sampling/createMessage', { messages, maxTokens: 1 })).client(failure('q'));
const USE = { role: 'assistant', content: { type: 'tool_use', id: 'u', name: 't', input: {} } };
const resultOf = (toolUseId) => ({ type: 'tool_result', toolUseId, content: [] });
const listen = (s, notifications, play) => {
  const tell = (method) => s.tell(method, { notifications, _meta: { [`${META}subscriptionId`]: 1 } });
  s.ask('subscriptions/listen', { notifications }, { _meta: { [`${META}subscriptionId`]: 1 } }, () => play(tell));
};

const CASES = [
  [
    'handshake-order',
    'tools/call before initialize',
    started('mcp', (s, bad) => (bad ? s : greet(s, 0).client(READY)).call(1, 't')),
  ],
  [
    'handshake-order',
    'before notifications/initialized',
    started('mcp', (s, bad) =>
      greet(s, 0)
        .client(bad ? '' : READY)
        .call(1, 't'),
    ),
  ],
  [
    'handshake-order',
    'initialize again',
    started('mcp', (s, bad) =>
      greet(
        bad
          ? greet(s, 0)
          : s
              .client(request(0, 'initialize', { protocolVersion: 'x', capabilities: {}, clientInfo: INFO }))
              .peer(failure(0)),
        1,
      ),
    ),
  ],
  ['unknown-version', 'with "1.0"', started('mcp', (s, bad) => greet(s, 0, bad ? '1.0' : '2024-11-05'))],
  ['changed-id', 'id 1 as "1"', mcp((s, bad) => s.client(request(1, 'ping')).peer(response(bad ? '1' : 1, {})))],
  [
    'invalid-encoding',
    'not UTF-8',
    mcp((s, bad) => s.client(callTool(1, 't')).peer(response(1, textResult('\ufffd')), bad ? { base64: '/w==' } : {})),
  ],
  [
    'invalid-encoding',
    'is "ok!"',
    v2((c, bad) => c.tell('terminal_output_chunk', { terminalId: 't', data: bad ? 'ok!' : 'b2s=' })),
  ],
  ['oversized-message', 'above 10 MiB', mcp((s, bad) => s.use({}, textResult((bad ? '€' : 'e').repeat(3_500_000))))],
  [
    'unknown-session',
    'session "child", which was never opened; the sessions are "s"',
    acp(
      (c, bad) =>
        (bad ? c : c.tell('subagent_update', { sessionId: 'child' })).tell(
          'agent_message_chunk',
          { content: text('a') },
          'child',
        ),
      { client: { subagents: {} } },
    ),
  ],
  [
    'unknown-session',
    'which it had closed',
    acp((c, bad) => {
      c.offer(sessionsCan('close', 'resume')).request('session/close', {}, {});
      (bad ? c : c.request('session/resume', NEW, {})).turn();
    }),
  ],
  [
    'early-update',
    'before its response to session/new',
    acp((c, bad) => {
      const tell = () => c.tell('available_commands_update', { availableCommands: [] }, 'b');
      c.request('session/new', { ...NEW, sessionId: undefined }, { sessionId: 'b' }, bad ? tell : undefined);
      tell();
    }),
  ],
  [
    'late-update',
    'that is legal, but',
    acp((c, bad) => (bad ? c.turn().say('a') : c.turn().tell('session_info_update', { title: 'a' }))),
  ],
  [
    'late-update',
    'as cancelled',
    acp((c, bad) =>
      c
        .turn((one) => one.cancel().say('a'), { stopReason: 'cancelled' })
        .tell(bad ? 'agent_thought_chunk' : 'session_info_update', { content: text('a') }),
    ),
  ],
  [
    'late-update',
    'the whole history',
    acp((c, bad) => {
      c.turn().request('session/load', NEW, {}, () => c.say('old'));
      if (bad) c.say('old');
    }),
  ],
  [
    'unasked-replay',
    'only session/load replays',
    acp((c, bad) =>
      c
        .offer(sessionsCan('resume'))
        .request('session/resume', { ...NEW, sessionId: bad ? 'o' : 's' }, {}, () =>
          c.tell('agent_message_chunk', { content: text('a') }, bad ? 'o' : 's'),
        ),
    ),
  ],
  [
    'unasked-replay',
    'no replayFrom',
    v2((c, bad) =>
      c.request('session/resume', { cwd: '/', sessionId: 'o', replayFrom: bad ? null : { type: 'start' } }, {}, () =>
        c.tell('user_message', { messageId: 'm', content: [] }, 'o'),
      ),
    ),
  ],
  [
    'ignored-cancel',
    'stop reason "end_turn"',
    acp((c, bad) => c.turn(() => (bad ? c.cancel().wait() : c.wait().cancel()))),
  ],
  [
    'ignored-cancel',
    'stop reason "refusal"',
    v2((c, bad) => c.turn(() => c.echo().cancel().wait(), { stopReason: bad ? 'refusal' : 'cancelled' })),
  ],
  [
    'ignored-cancel',
    'the error "failed"',
    acp((c, bad) => {
      c.acp.client(request(1, 'session/prompt', { sessionId: 's', prompt: [] }));
      c.cancel().acp.peer(failure(1, bad ? -32800 : -32603));
    }),
  ],
  [
    'ignored-cancel',
    'the client chose "yes"',
    acp((c, bad) =>
      c.turn(
        () => {
          c.acp.peer(
            request(1, 'session/request_permission', {
              sessionId: 's',
              toolCall: { toolCallId: 'a' },
              options: OPTIONS,
            }),
          );
          (bad ? c.wait() : c).cancel().acp.client(response(1, { outcome: { outcome: 'selected', optionId: 'yes' } }));
        },
        { stopReason: 'cancelled' },
      ),
    ),
  ],
  ['incomplete-turn', 'no stopReason', v2((c, bad) => c.turn(() => c.echo(), bad ? { stopReason: null } : {}))],
  ['incomplete-turn', 'as message "m100"', v2((c, bad) => c.turn(() => c.echo(bad ? 'other' : 'm100')))],
  [
    'option-not-offered',
    'with "term"; for that the agent offered "key"',
    acp(
      (c, bad) =>
        c
          .offer({
            authMethods: [
              { id: 'key', name: 'K' },
              { id: 'term', name: 'T', type: 'terminal' },
            ],
          })
          .request('authenticate', { methodId: bad ? 'term' : 'key' }, {}),
      { client: { auth: { terminal: true } } },
    ),
  ],
  [
    'setting-not-offered',
    'mode "yolo"; the agent listed "ask"',
    acp((c, bad) =>
      c
        .request('session/load', NEW, { modes: { currentModeId: 'ask', availableModes: [{ id: 'ask', name: 'A' }] } })
        .request('session/set_mode', { modeId: bad ? 'yolo' : 'ask' }, {}),
    ),
  ],
  [
    'setting-not-offered',
    'is in the mode "yolo"; it listed "ask"',
    acp((c, bad) =>
      c
        .request('session/load', NEW, { modes: { currentModeId: 'ask', availableModes: [{ id: 'ask', name: 'A' }] } })
        .tell('current_mode_update', { currentModeId: bad ? 'yolo' : 'ask' }),
    ),
  ],
  [
    'setting-not-offered',
    'model to "huge"; the agent listed "small"',
    acp((c, bad) =>
      c
        .tell('config_option_update', { configOptions: [select('small')] })
        .request(
          'session/set_config_option',
          { configId: 'model', value: bad ? 'huge' : 'small' },
          { configOptions: [] },
        ),
    ),
  ],
  [
    'setting-not-offered',
    'the option "size"',
    acp((c, bad) =>
      c
        .tell('config_option_update', { configOptions: [select('small')] })
        .request(
          'session/set_config_option',
          { configId: bad ? 'size' : 'model', value: 'small' },
          { configOptions: [] },
        ),
    ),
  ],
  [
    'setting-not-offered',
    'the value "own"',
    v2((c, bad) => c.tell('config_option_update', { configOptions: [select(bad ? 'own' : 'small', 'configId')] })),
  ],
  [
    'setting-not-offered',
    'gave model the value "own"; it listed "small"',
    acp((c, bad) => c.tell('config_option_update', { configOptions: [select(bad ? 'own' : 'small')] })),
  ],
  [
    'empty-options',
    'with no options',
    acp((c, bad) => c.turn(() => askAndCancel(c, bad, { toolCall: { toolCallId: 'a' } }), { stopReason: 'cancelled' })),
  ],
  [
    'invalid-message',
    'params.options',
    v2((c, bad) => c.turn(() => askAndCancel(c.echo(), bad, { title: 'Go on?' }), { stopReason: 'cancelled' })),
  ],
  ...[
    [2, 'a\nb\nc', 'a\r\nb\r\n'],
    [1, 'a\n\n', 'a'],
    [0, 'a', ''],
  ].map(([limit, long, short]) => [
    'ignored-read-limit',
    `"/a" has a line count of ${limit + 1}; the agent set a limit of ${limit}`,
    acp((c, bad) =>
      c
        .ask('fs/read_text_file', { path: '/a', limit: null }, { content: long })
        .ask('fs/read_text_file', { path: '/a', line: 3, limit }, { content: bad ? long : short }),
    ),
  ]),
  [
    'relative-path',
    'locations.path is "a.ts"',
    acp((c, bad) => c.begin('a', { ...done('Read'), locations: [{ path: bad ? 'a.ts' : 'C:\\a.ts' }] })),
  ],
  [
    'relative-path',
    'content.path is "~/a"',
    acp((c, bad) =>
      c.begin('a', { ...done('Edit'), content: [{ type: 'diff', path: bad ? '~/a' : '/a', newText: '' }] }),
    ),
  ],
  [
    'relative-path',
    'mcpServers.command is "./srv"',
    acp((c, bad) => {
      c.acp
        .client(
          request(1, 'session/new', { cwd: '/', mcpServers: [{ ...given('a'), command: bad ? './srv' : 'npx' }] }),
        )
        .peer(failure(1));
    }),
  ],
  [
    'relative-path',
    'line is 0',
    acp((c, bad) => c.ask('fs/read_text_file', { path: '/a', line: bad ? 0 : 1 }, { content: '' })),
  ],
  ['unannounced-call', 'call "a"', acp((c, bad) => (bad ? c : c.permit('a', 'yes')).finish('a'))],
  [
    'duplicate-id',
    'second session the id "s"',
    acp((c, bad) => c.request('session/new', NEW, { sessionId: bad ? 's' : 'b' })),
  ],
  [
    'duplicate-id',
    'second call with the id "a"',
    acp((c, bad) => c.begin('a', done('One')).begin('a', done(bad ? 'Two' : 'One'))),
  ],
  [
    'duplicate-id',
    'second call with the id "b"',
    acp((c, bad) => {
      const again = () => c.begin('b', { title: 'One' }).finish('b');
      again();
      return bad ? again() : c.request('session/load', NEW, {}, again);
    }),
  ],
  [
    'duplicate-id',
    'messageId "m"',
    v2((c, bad) => {
      for (const key of ['k', bad ? 'other' : 'k'])
        c.request('session/prompt', { prompt: [text('go')], idempotencyKey: key }, { messageId: 'm' });
    }),
  ],
  [
    'duplicate-name',
    'options has "yes" twice',
    acp((c, bad) =>
      c
        .ask(
          'session/request_permission',
          { toolCall: { toolCallId: 'a' }, options: [OPTIONS[0], OPTIONS[bad ? 0 : 1]] },
          { outcome: { outcome: 'selected', optionId: 'yes' } },
        )
        .finish('a'),
    ),
  ],
  ['duplicate-name', 'tools has "t" twice', mcp((s, bad) => s.list([tool(), tool({}, { name: bad ? 't' : 'T' })]))],
  [
    'deleted-session-listed',
    'session "s"',
    acp((c, bad) =>
      c
        .offer(sessionsCan('list', 'delete'))
        .request('session/delete', {}, {})
        .request('session/list', { sessionId: undefined }, { sessions: [{ sessionId: bad ? 's' : 'b', cwd: '/' }] }),
    ),
  ],
  [
    'unknown-terminal',
    'it had released',
    acp((c, bad) => {
      c.ask('terminal/create', { command: 'ls' }, { terminalId: 't' });
      (bad ? c.releaseTerminals() : c).ask('terminal/kill', { terminalId: 't' }, {});
    }),
  ],
  [
    'leaked-terminal',
    'terminal of "ls"',
    acp((c, bad) => {
      c.turn(() => c.ask('terminal/create', { command: 'ls' }, { terminalId: 't' }));
      if (!bad) c.releaseTerminals();
    }),
  ],
  [
    'reserved-value',
    'kind "shell"; a value of its own must start with _, and ACP has "read"',
    v2((c, bad) => c.begin('a', { ...done('Run'), kind: bad ? 'shell' : '_shell' })),
  ],
  [
    'reserved-value',
    'stopReason "done"',
    v2((c, bad) => c.turn(() => c.echo(), { stopReason: bad ? 'done' : 'max_tokens' })),
  ],
  [
    'capability-not-offered',
    'plan_removed needs plan',
    (bad) => acp((c) => c.tell('plan_removed', { planId: 'p' }), { client: bad ? {} : { plan: {} } })(),
  ],
  [
    'capability-not-offered',
    'sessionCapabilities.additionalDirectories',
    acp((c, bad) => c.request('session/load', { ...NEW, additionalDirectories: bad ? ['/b'] : [] }, {})),
  ],
  ['capability-not-offered', 'tools.listChanged', mcp((s, bad) => s.tell(`${bad ? 'tools' : 'prompts'}/list_changed`))],
  [
    'capability-not-offered',
    'elicitation.url',
    mcp((s, bad) =>
      s
        .peer(
          request(1, 'elicitation/create', {
            mode: bad ? 'url' : 'form',
            message: '',
            url: 'https://a.test',
            elicitationId: 'e',
            requestedSchema: { type: 'object', properties: {} },
          }),
        )
        .client(failure(1)),
    ),
  ],
  [
    'capability-not-offered',
    `extensions.${META}tasks`,
    modern((s, bad) =>
      s.ask(
        'prompts/get',
        { name: 'p', _meta: { [`${META}clientCapabilities`]: bad ? {} : { extensions: { [`${META}tasks`]: {} } } } },
        task('working', { resultType: 'task' }),
      ),
    ),
  ],
  [
    'invalid-message',
    'it is "finished", and may be "end_turn", "max_tokens"',
    acp((c, bad) => c.turn(undefined, bad ? { stopReason: 'finished' } : {})),
  ],
  [
    'tool-name',
    '65 characters; that is legal',
    mcp((s, bad) => s.list([tool({}, { name: 'a'.repeat(bad ? 65 : 64) })])),
  ],
  [
    'tool-name',
    'has " " in it; MCP advises against that',
    mcp((s, bad) => s.list([tool({}, { name: bad ? 'a b' : 'a-b_C1' })])),
  ],
  ...[{ oneOf: [{}] }, { not: { required: ['b'] } }, { enum: [{}] }].map((schema) => [
    'unportable-schema',
    `${Object.keys(schema)[0]} at its top`,
    mcp((s, bad) => s.list([bad ? tool(schema) : withProperty(schema)])),
  ]),
  [
    'unportable-schema',
    'inputSchema.properties.a is an array with no items',
    mcp((s, bad) =>
      s.list([withProperty(bad ? { type: 'array' } : { type: 'array', items: {}, default: [{ type: 'array' }] })]),
    ),
  ],
  [
    'unportable-schema',
    'the argument "ids[]"',
    mcp((s, bad) => s.list([tool({ properties: { [bad ? 'ids[]' : 'a.ids']: {} } })])),
  ],
  [
    'unportable-schema',
    'a is an array with no items',
    mcp((s, bad) => s.list([withProperty({ type: ['array', 'null'], items: bad ? undefined : {} })])),
  ],
  [
    'invalid-schema',
    'a.$ref is "#/$defs/A"; it must be a place within the schema',
    mcp((s, bad) => {
      const $defs = { A: {} };
      const a = { $ref: '#/$defs/A' };
      return s.list([bad ? withProperty({ ...a, $defs }) : tool({ properties: { a }, $defs })]);
    }),
  ],
  [
    'invalid-message',
    'the extra member "error"',
    mcp((s, bad) => s.client(request(9, 'ping')).peer({ ...response(9, {}), ...(bad && { error: null }) })),
  ],
  [
    'invalid-message',
    'whose params is null',
    mcp((s, bad) => s.client({ ...request(9, 'ping'), params: bad ? null : {} }).peer(response(9, {}))),
  ],
  [
    'orphan-response',
    'a notification gets no response',
    mcp((s, bad) => s.client(READY).peer({ ...failure(null), error: { code: bad ? -32601 : -32700, message: 'No' } })),
  ],
  [
    'invalid-schema',
    'a.required is true',
    mcp((s, bad) => s.list([withProperty(bad ? { required: true } : { properties: { required: true, type: {} } })])),
  ],
  [
    'invalid-schema',
    'outputSchema.type is "string"',
    (bad) => mcp((s) => s.list([tool({}, { outputSchema: { type: 'string' } })]), bad ? '2025-06-18' : MODERN)(),
  ],
  [
    'invalid-header-mark',
    '"a b"',
    modern((s, bad) => s.list([withProperty({ type: 'string', 'x-mcp-header': bad ? 'a b' : 'A-b' })])),
  ],
  [
    'invalid-header-mark',
    'an integer or a boolean',
    modern((s, bad) => s.list([withProperty({ type: bad ? 'number' : 'integer', 'x-mcp-header': 'A' })])),
  ],
  [
    'invalid-header-mark',
    'no other property',
    modern((s, bad) =>
      s.list([tool({ properties: { a: { 'x-mcp-header': 'A' }, b: { 'x-mcp-header': bad ? 'a' : 'b' } } })]),
    ),
  ],
  [
    'undeclared-argument',
    'does not name b (it names "a")',
    mcp((s, bad) =>
      s
        .list([tool({ properties: { a: {} }, ...(!bad && { additionalProperties: true }) })])
        .use({ arguments: { b: 1 } }),
    ),
  ],
  [
    'missing-text',
    'that is legal, but',
    mcp((s, bad) => s.use({}, { content: bad ? [] : [text('{}')], structuredContent: {} })),
  ],
  [
    'invalid-progress',
    'which no request gave',
    mcp((s, bad) => s.use(TOKEN, undefined, () => s.tell('progress', { progressToken: bad ? 'q' : 'p', progress: 0 }))),
  ],
  [
    'invalid-progress',
    'progress 1 after 1',
    mcp((s, bad) =>
      s.use(TOKEN, undefined, () =>
        s
          .tell('progress', { progressToken: 'p', progress: 1 })
          .tell('progress', { progressToken: 'p', progress: bad ? 1 : 1.5 }),
      ),
    ),
  ],
  [
    'invalid-progress',
    'after its response',
    mcp((s, bad) =>
      s
        .ask(
          'prompts/get',
          { name: 'p', ...TOKEN, ...(!bad && { task: {} }) },
          bad ? { messages: [] } : { task: task('working') },
        )
        .tell('progress', { progressToken: 'p', progress: 1 }),
    ),
  ],
  [
    'invalid-progress',
    'two open requests',
    mcp((s, bad) => (bad ? s.use(TOKEN, undefined, () => s.use(TOKEN)) : s.use(TOKEN).use(TOKEN))),
  ],
  [
    'invalid-cancel',
    'cancelled id 2',
    mcp((s, bad) => s.use({}).client(notification('notifications/cancelled', { requestId: bad ? 2 : 1 }))),
  ],
  [
    'invalid-cancel',
    'cancelled initialize',
    started('mcp', (s, bad) =>
      s
        .client(request(0, bad ? 'initialize' : 'ping', { protocolVersion: 'x', capabilities: {}, clientInfo: INFO }))
        .client(notification('notifications/cancelled', { requestId: 0 })),
    ),
  ],
  [
    'invalid-cancel',
    'cancelled id "none"',
    acp((c, bad) => c.acp.client(notification('$/cancel_request', { requestId: bad ? 'none' : 'new' }))),
  ],
  [
    'invalid-round',
    'another requestState',
    modern((s, bad) =>
      s
        .ask('prompts/get', { name: 'p' }, asking({ requestState: 'a' }))
        .ask('prompts/get', { name: 'p', requestState: bad ? 'b' : 'a' }, { messages: [] }),
    ),
  ],
  [
    'invalid-round',
    'neither inputRequests nor requestState',
    modern((s, bad) => s.use({}, asking(bad ? {} : { requestState: 'a' }))),
  ],
  [
    'invalid-round',
    'answered tools/list with input_required',
    modern((s, bad) => s.ask(bad ? 'tools/list' : 'prompts/get', { name: 'p' }, asking({ requestState: 'a' }))),
  ],
  [
    'invalid-round',
    'the input "ping"',
    modern((s, bad) => s.use({}, asking({ inputRequests: { a: { method: bad ? 'ping' : 'elicitation/create' } } }))),
  ],
  [
    'invalid-task',
    'from cancelled to completed',
    mcp((s, bad) =>
      s
        .ask('tasks/get', { taskId: 'k' }, task(bad ? 'cancelled' : 'working'))
        .ask('tasks/get', { taskId: 'k' }, task('completed')),
    ),
  ],
  [
    'invalid-task',
    'must then have error',
    modern((s, bad) => s.ask('tasks/get', { taskId: 'k' }, task('failed', bad ? {} : { error: {} }))),
  ],
  [
    'invalid-task',
    'taskSupport is required',
    mcp((s, bad) => s.list([tool({}, { execution: { taskSupport: bad ? 'required' : 'optional' } })]).use({})),
  ],
  [
    'unasked-notification',
    'logLevel',
    modern((s, bad) =>
      s
        .list([tool()])
        .use({ _meta: bad ? {} : { [`${META}logLevel`]: 'info' } }, undefined, () =>
          s.tell('message', { level: 'info', data: '' }),
        ),
    ),
  ],
  [
    'unasked-notification',
    'did not ask for toolsListChanged',
    modern((s, bad) =>
      listen(s, { toolsListChanged: !bad }, (tell) => ['subscriptions/acknowledged', 'tools/list_changed'].map(tell)),
    ),
  ],
  [
    'unasked-notification',
    'which must come first',
    modern((s, bad) =>
      listen(s, { toolsListChanged: true }, (tell) =>
        ['subscriptions/acknowledged', 'tools/list_changed'].slice(bad ? 1 : 0).map(tell),
      ),
    ),
  ],
  [
    'unasked-notification',
    'subscriptionId null',
    (bad) => mcp((s) => s.list([]).tell('prompts/list_changed'), bad ? MODERN : '2025-11-25')(),
  ],
  [
    'invalid-cache-hint',
    'cacheScope null',
    modern((s, bad) => s.list([], { cacheScope: bad ? undefined : 'private' })),
  ],
  ['invalid-cache-hint', 'ttlMs -1', modern((s, bad) => s.list([], { ttlMs: bad ? -1 : 0 }))],
  [
    'invalid-sampling',
    'tool_use "u"',
    mcp((s, bad) => sample(s, [USE, { role: 'user', content: resultOf(bad ? 'other' : 'u') }])),
  ],
  [
    'invalid-sampling',
    '"text" beside a tool_result',
    mcp((s, bad) => sample(s, [USE, { role: 'user', content: [resultOf('u'), ...(bad ? [text('a')] : [])] }])),
  ],
  [
    'invalid-header',
    'MCP-Protocol-Version is missing; it must be "2025-06-18"',
    (bad) => mcp((s) => s.ask('ping', {}, {}, undefined, post()), bad ? '2025-06-18' : '2025-03-26')(),
  ],
  [
    'invalid-header',
    'Accept is "application/json"',
    mcp((s, bad) => s.ask('ping', {}, {}, undefined, post(bad ? { accept: 'application/json' } : {})), '2025-03-26'),
  ],
  [
    'invalid-header',
    'Mcp-Name is "e"; it must be "é"',
    modern((s, bad) =>
      s.ask(
        'prompts/get',
        { name: 'é' },
        { messages: [] },
        undefined,
        post({
          'mcp-protocol-version': MODERN,
          'mcp-method': 'prompts/get',
          'mcp-name': bad ? 'e' : '=?base64?w6k=?=',
        }),
      ),
    ),
  ],
];

describe.each(CASES)('%s: %s', (rule, words, play) => {
  test('is found once, as a warning that cites its section, and not in the legal form', () => {
    const spec = expect.stringMatching(/^https:\/\/(agentclient|modelcontext)protocol\./);
    const found = findingsOf(play(true));
    expect(found).toMatchObject([{ rule, level: 'warning', message: expect.stringContaining(words), spec }]);
    expect(findingsOf(play(false))).toEqual([]);
  });

  if (allRules().find(({ id }) => id === rule).needsEveryFrame || rule === 'leaked-terminal')
    test('is not found on a connection that lost frames', () => {
      const found = findingsOf(play(true), { complete: false, loss: 'cut' });
      expect(found.map((finding) => finding.rule)).toEqual(['incomplete-recording']);
    });
});

test('every rule that reads messages has a case', () => {
  const tested = new Set(CASES.map(([rule]) => rule));
  expect(allRules().filter(({ id, watchMessages }) => watchMessages && !tested.has(id))).toEqual([]);
});

test.each([
  ['a line that cannot be read', ['{"jsonrpc":"2.0","meth', { unterminated: true }], ['invalid-message']],
  ['a line whose payload was not logged', [notification('session/update'), { note: 'made up', masked: true }], []],
])('%s may have begun a call', (_, frame, rules) => {
  const lines = acp((c) => c.acp.peer(...frame) && c.finish('a'))();
  expect(findingsOf(lines).map(({ rule }) => rule)).toEqual(rules);
});

test('a section is cited in the version that was agreed', () => {
  const specOf = (lines) => findingsOf(lines)[0].spec;
  const stray = (s) => s.list([]).tell('progress', { progressToken: 'p', progress: 1 });
  expect([specOf(mcp(stray, '2025-03-26')()), specOf(modern(stray)())]).toEqual([
    'https://modelcontextprotocol.io/specification/2025-03-26/basic/utilities/progress',
    'https://modelcontextprotocol.io/specification/2026-07-28/basic/patterns/progress',
  ]);
  expect(specOf(v2((c) => c.turn(() => c.echo().cancel().wait()))())).toBe(
    'https://agentclientprotocol.com/protocol/v2/prompt-lifecycle#cancellation',
  );
});
