import { describe, expect, test } from 'vitest';
import { stringify as toYaml } from 'yaml';
import { diagnose } from '../../dist/hosts/doctor/diagnose.js';
import { warningsOn } from '../../dist/hosts/wrap-warnings.js';
import { serveStreamable } from '../support/http-servers.js';
import { withClient } from '../support/mcp.js';
import { MCP_TAP, parseLines, ROOT, run } from '../support/processes.js';
import { edit, newUser, read } from './support.js';

const json = JSON.stringify;
const URL = 'https://mcp.example.com/mcp';
const NOTE = { TAPS_ORIGINAL_ENTRY: expect.any(String) };
const wrap = (text, options) => edit('wrap', text, { takesUrls: true, ...options });
const configOf = (entry) => json({ mcpServers: { a: entry } }, null, 2);
const entryIn = ({ after }) => Object.values(after.value).find(({ a }) => a).a;
const flagsIn = (words) => words.slice(words.indexOf(MCP_TAP) + 3).join(' ');

test.each([
  [{ url: URL }, `--url ${URL} --stdio`, {}],
  [{ type: 'sse', url: URL, timeout: 5 }, `--url ${URL} --stdio --transport sse`, { type: 'stdio', timeout: 5 }],
  [{ transport: 'http', url: URL }, `--url ${URL} --stdio --transport http`, { transport: 'stdio' }],
  [{ serverUrl: `${URL}?k=1` }, '--stdio', { env: { TAPS_URL: `${URL}?k=1` } }],
  [{ url: '$BASE/mcp', env: { A: 'b' } }, '--stdio', { env: { TAPS_URL: '$BASE/mcp', A: 'b' } }],
  [
    { httpUrl: URL, headers: { Authorization: 'Bearer $KEY', 'X-Team': 'é "1"' }, oauth: false },
    `--url ${URL} --stdio --transport http`,
    { env: { TAPS_HEADER_1: 'Authorization: Bearer $KEY', TAPS_HEADER_2: 'X-Team: é "1"', TAPS_OAUTH: 'off' } },
  ],
  [
    { url: URL, bearer_token_env_var: 'TOKEN', env_http_headers: { 'X-Team': 'TEAM' } },
    `--url ${URL} --stdio`,
    { env_vars: ['TEAM', 'TOKEN'], env: { TAPS_BEARER_FROM: 'TOKEN', TAPS_HEADER_FROM_1: 'X-Team: TEAM' } },
  ],
  [{ url: URL, bearerTokenEnvVar: 'TOKEN' }, `--url ${URL} --stdio`, { env: { TAPS_BEARER_FROM: 'TOKEN' } }],
  [{ url: URL, scopes: ['a', 'b'] }, `--url ${URL} --stdio`, { env: { TAPS_OAUTH_SCOPE: 'a b' } }],
  [
    { url: URL, oauth: { enabled: true, clientId: 'me', callbackPort: 8080, scopes: ['a', 'b'] } },
    `--url ${URL} --stdio`,
    { env: { TAPS_OAUTH_CLIENT_ID: 'me', TAPS_OAUTH_CALLBACK_PORT: '8080', TAPS_OAUTH_SCOPE: 'a b' } },
  ],
  [
    { url: URL, auth: { CLIENT_ID: 'me', CLIENT_SECRET: 'hunter2' } },
    `--url ${URL} --stdio`,
    { env: { TAPS_OAUTH_CLIENT_ID: 'me', TAPS_OAUTH_CLIENT_SECRET: 'hunter2' } },
  ],
])('%j becomes a tap with %s', (entry, flags, fields) => {
  const wrapped = wrap(configOf(entry));
  const { args, ...rest } = entryIn(wrapped);
  expect([flagsIn(args), rest]).toEqual([flags, { command: '/bin/sh', ...fields, env: { ...fields.env, ...NOTE } }]);
  expect(edit('unwrap', wrapped.text).text).toBe(configOf(entry));
});

const HEADER = { TAPS_HEADER_1: 'X-Key: hunter2', ...NOTE };

test.each([
  [
    'a.json',
    `{"mcp":{"a":{"headers":{"X-Key":"hunter2"},"enabled":true,"type":"remote","url":"${URL}"}}}`,
    'environment',
  ],
  [
    'a.json',
    `{"servers":{"a":{\r\n"url":"${URL}", // mine, all\r\n"x":1, /* , */\r\n"headers":{"X-Key":"hunter2",},\r\n}}}`,
    'env',
  ],
  [
    'a.toml',
    `[mcp_servers.a]\nurl = '${URL}' # mine\nenabled = true\n\n[mcp_servers.a.http_headers]\nX-Key = "hunter2"\n`,
    'env',
  ],
  ['a.toml', `[mcp_servers.a.http_headers]\nX-Key = "hunter2"\n[other]\n[mcp_servers.a]\nurl = "${URL}"`, 'env'],
  ['a.toml', `[mcp_servers]\na.url = "${URL}"\nb.url = "${URL}"\na.http_headers.X-Key = "hunter2"\n`, 'env'],
  ['a.toml', `mcp_servers.a = { url = "${URL}", http_headers = { X-Key = "hunter2" } }\n`, 'env'],
  [
    'a.yaml',
    `extensions:\n  a:\n    type: streamable_http\n    name: a\n    uri: ${URL}\n    envs: {}\n    headers:\n      X-Key: hunter2 # mine\n    socket:\n    timeout: 300\n`,
    'envs',
  ],
])('any layout comes back, with a key that was renewed meanwhile (%# in %s)', (file, original, key) => {
  const wrapped = wrap(original, { file });
  const variables = entryIn(wrapped)[key];
  expect([wrapped.reasons, variables]).toEqual([{}, HEADER]);
  expect(Buffer.from(variables.TAPS_ORIGINAL_ENTRY, 'base64url').toString()).not.toContain('hunter2');
  expect(edit('unwrap', wrapped.text, { file }).text).toBe(original);
  expect(edit('unwrap', wrapped.text.replace('hunter2', 'new'), { file }).text).toBe(
    original.replace('hunter2', 'new'),
  );
});

test("Cline's nested form is changed where it is", () => {
  const original = configOf({ transport: { type: 'streamableHttp', url: URL }, disabled: true });
  const wrapped = wrap(original);
  expect(entryIn(wrapped)).toMatchObject({ transport: { type: 'stdio', command: '/bin/sh' }, disabled: true });
  expect(edit('unwrap', wrapped.text).text).toBe(original);
});

describe('what happens to a wrapped entry', () => {
  const entry = { type: 'http', timeout: 5, url: URL, headers: { 'X-Key': 'hunter2' } };
  const wrapped = () => wrap(configOf(entry));

  test.each([
    ['a.json', json],
    ['a.yaml', toYaml],
  ])('after its host wrote %s anew, its meaning comes back with what was added', (file, write) => {
    const reordered = Object.entries({ ...entryIn(wrapped()), disabled: true }).reverse();
    const unwrapped = edit('unwrap', write({ mcpServers: { a: Object.fromEntries(reordered) } }), { file });
    expect(entryIn(unwrapped)).toEqual({ ...entry, disabled: true });
  });

  test('a comment and a new value stay', () => {
    const edited = wrapped().text.replace('"timeout": 5', '// slow\n"timeout": 500');
    const unwrapped = edit('unwrap', edited);
    expect([entryIn(unwrapped), unwrapped.text.includes('// slow')]).toEqual([{ ...entry, timeout: 500 }, true]);
  });

  test.each([
    ['"TAPS_HEADER_1"', '"TAPS_HEADER_2": "A: b", "TAPS_HEADER_1"', 'TAPS_HEADER_2'],
    ['X-Key: ', 'X-Other: ', 'TAPS_HEADER_1'],
    ['TAPS_ORIGINAL_ENTRY', 'OTHER', 'by hand'],
  ])('unwrap refuses to lose an edit of %s', (from, to, cause) => {
    expect(edit('unwrap', wrapped().text.replace(from, to)).reasons.a).toContain(cause);
  });

  test('wrap renews it, also without --tap-http, and it still comes back', () => {
    const renewed = edit('wrap', wrapped().text.replace(MCP_TAP, '/gone/mcp-tap.cjs'), { asked: { mask: false } });
    expect(flagsIn(entryIn(renewed).args)).toBe(`--no-mask --url ${URL} --stdio --transport http`);
    expect(edit('unwrap', renewed.text).text).toBe(configOf(entry));
  });
});

test.each([
  [{ url: 'wss://example.com' }, 'not one of HTTP'],
  [{ type: 'ws', url: URL }, '"ws"'],
  [{ url: URL, bearer_token_env_var: 1 }, '"bearer_token_env_var" is not a text'],
  [{ url: URL, headersHelper: 'get-key' }, '"headersHelper"'],
  [{ url: URL, authProviderType: 'google_credentials' }, '"authProviderType"'],
  [{ url: URL, oauth: { tokenUrl: URL } }, '"oauth.tokenUrl"'],
  [{ url: URL, headers: { A: 1 } }, '"headers.A" is not a text'],
  [{ url: URL, headers: ['A: b'] }, '"headers" is not a table'],
  [{ uri: URL, headers: { A: '$KEY' } }, 'placeholder in its "headers.A"', 'goose'],
  [{ url: URL, headers: { A: `\${NPM_TOKEN}` } }, 'Claude Code would treat the placeholder'],
])('%j is refused', (entry, cause, host = undefined) => {
  const { text, reasons } = wrap(configOf(entry), { host });
  expect([text, reasons.a]).toEqual([configOf(entry), expect.stringContaining(cause)]);
});

test('an entry that its host merges with one in another file is refused', () => {
  const user = newUser();
  const profile = user.write(
    '.codex/work.config.toml',
    '[mcp_servers]\na.http_headers.A = "b"\nb.args = []\nc.enabled = true',
  );
  const text = `[mcp_servers]\na.url = "${URL}"\nb.command = "x"\nc.url = "${URL}"`;
  const merged = expect.stringContaining(profile);
  expect(wrap(text, { file: '.codex/config.toml', user }).reasons).toEqual({ a: merged, b: merged });
});

test.each([
  [{ deniedMcpServers: [{ serverUrl: 'https://*.EXAMPLE.com/*' }] }, true],
  [{ deniedMcpServers: [{ serverUrl: '*' }] }, true],
  [{ deniedMcpServers: [{ serverUrl: 'https://mcp.*/mcp' }] }, true],
  [{ allowedMcpServers: [{ serverUrl: `${URL}*` }] }, true],
  [{ allowedMcpServers: [{ serverCommand: ['x'] }] }, true],
  [{ deniedMcpServers: [{ serverUrl: 'https://*.example.org/*' }, { serverCommand: ['x'] }] }, false],
  [{ allowedMcpServers: [{ serverName: 'a' }] }, false],
])('the policy %j stays in force', (rules, applies) => {
  const user = newUser();
  const options = { file: '.claude.json', user };
  const wrapped = wrap(configOf({ type: 'http', url: URL }), options).text;
  const policy = user.write('.claude/settings.json', json(rules));
  const reason = applies ? expect.stringContaining(`${policy} matches servers by their URL`) : undefined;
  expect(wrap(configOf({ type: 'http', url: URL }), options).reasons.a).toEqual(reason);
  user.write('.claude.json', wrapped);
  const { message } = diagnose(user.machine, {}, `${user.home}/a.db`).find(({ check }) => check === 'entry');
  expect(message).toEqual(reason ?? expect.stringContaining('has never recorded'));
});

test('each warning is given once, and only an entry that may sign in is told to', () => {
  const user = newUser();
  const context_servers = {
    a: { url: URL },
    b: { url: URL },
    keyed: { url: URL, bearer_token_env_var: 'KEY' },
    off: { url: URL, oauth: false },
    registered: { url: URL, oauth: {} },
  };
  const text = json({ context_servers, agent_servers: { agent: { command: 'x' } } });
  const plan = wrap(text, { file: '.config/zed/settings.json', user, asked: { tapHttp: true } });
  expect(warningsOn([plan], user.machine).toSorted()).toEqual([
    expect.stringMatching(/^a, b, keyed, off, registered: the tap will connect/),
    expect.stringMatching(/^a, b: if the server uses OAuth, you must sign in again/),
    expect.stringMatching(/^agent: with --tap-http, OAuth fails/),
    expect.stringMatching(/^registered: you must sign in again/),
  ]);
});

test('by name it warns, shows no secret, and gives an entry that reaches the server and records', async () => {
  const { home, write, taps } = newUser();
  const url = await serveStreamable();
  const original = configOf({ url: `${url}?key=hunter2`, headers: { 'X-Team': 'hunter2' } });
  const file = write('.cursor/mcp.json', original);
  expect((await taps(['wrap', '--all', '--yes'])).stdout).toContain('name it, or add --tap-http');
  const { stdout, stderr } = await taps(['wrap', 'a', '--yes', '--db', `${home}/a.db`]);
  expect(stderr).toContain('a: if the server uses OAuth, you must sign in again');
  const { a } = JSON.parse(read(file)).mcpServers;
  expect(stdout + stderr + a.args).not.toContain('hunter2');

  const variables = Object.entries({ ...a.env, HOME: home }).map((pair) => pair.join('='));
  await withClient({ command: 'env', args: [...variables, a.command, ...a.args] }, (client) =>
    client.callTool({ name: 'echo', arguments: { message: 'hi' } }),
  );
  const calls = parseLines((await taps(['calls', '--json', '--db', `${home}/a.db`])).stdout);
  expect(calls).toMatchObject([{ server: 'a', tool: 'echo', status: 'success' }]);
  await taps(['unwrap', '--all', '--yes']);
  expect(read(file)).toBe(original);
});

test.each([
  ['.cursor/mcp.json', 'mcpServers'],
  ['.config/zed/settings.json', 'context_servers'],
])('with agent-taps removed, an entry of %s fails and says what to do', async (file, key) => {
  const user = newUser();
  const { command, args } = entryIn(wrap(json({ [key]: { a: { url: URL } } }), { file, user }));
  const result = await run([command, ...args.map((word) => word.replace(ROOT, '/gone'))], '', user.options());
  expect(result).toMatchObject({
    code: 127,
    stdout: '',
    stderr: expect.stringMatching(/^agent-taps: .*taps unwrap.*\n$/),
  });
});
