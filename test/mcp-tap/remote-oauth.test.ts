import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { diagnose } from '../../dist/hosts/doctor/diagnose.js';
import { isolated } from '../hosts/support.js';
import { bytesIn } from '../support/database.js';
import { deadOrigin, outcomesOf } from '../support/http.js';
import { serveProtected } from '../support/oauth-server.js';
import { MCP_TAP, NODE, until } from '../support/processes.js';
import { ndjson, request } from '../support/recordings.js';
import { echo, newUser } from '../support/remote.js';

test('two taps that start together share one sign-in and one refresh, and no token is recorded', async () => {
  const server = await serveProtected();
  const user = newUser({ TAPS_HEADER_1: 'X-Team: blue' });
  const flags = ['--run', 'both', '--no-mask'];
  const clients = await Promise.all([user.connect1(server.url, flags), user.connect2(server.url, flags)]);
  expect(server.seen.signIns).toMatchObject([{ scopes: ['read'], resource: new URL(server.url) }]);

  server.expireAccess();
  const answers = await Promise.all(clients.flatMap((client) => [echo(client, 'a'), echo(client, 'a')]));
  expect(answers).toEqual(['a', 'a', 'a', 'a']);
  expect(server.seen).toMatchObject({ signIns: { length: 1 }, refreshes: 1, calls: { length: 4 } });
  expect(server.seen.headersAtIssuer).not.toContain('x-team');
  expect(outcomesOf(user)).toEqual(Array(4).fill('echo success a'));

  await Promise.all(clients.map((client) => client.close()));
  const folder = join(user.home, '.agent-taps', 'sign-ins');
  const files = readdirSync(folder).map((name) => join(folder, name));
  expect([folder, ...files].map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o600]);
  expect(readFileSync(files[0], 'utf8')).toContain(server.seen.issued.at(-1));
  for (const token of server.seen.issued) expect(bytesIn(dirname(user.db)).includes(token)).toBe(false);
});

test('a revoked sign-in and a wider scope each ask the user again, and a call that was given up meanwhile is not sent', async () => {
  const server = await serveProtected();
  const user = newUser();
  const client = await user.connect1(server.url);
  server.expireAccess();
  server.revokeRefresh();
  const abandon = new AbortController();
  server.user.beforeConsent = async () => {
    abandon.abort();
    await until(() => expect(outcomesOf(user)).toContain('confirm cancelled'));
  };
  await expect(client.callTool({ name: 'confirm' }, undefined, abandon)).rejects.toThrow();
  expect(await echo(client)).toBe('hi');
  expect(await client.callTool({ name: 'fail' })).toMatchObject({ isError: true });
  expect(server.seen.signIns.map(({ scopes }) => scopes.toSorted().join())).toEqual(['read', 'read', 'read,write']);
  expect(server.seen.calls).toEqual(['echo', 'fail']);
});

test('a failed sign-in names the command that repairs it, and that command does', async () => {
  const server = await serveProtected();
  const user = newUser();
  server.user.refuses = true;
  const advice = `mcp-tap --name=shop --url ${server.url} --sign-in`;
  const { message } = await user.connect1(server.url, ['--name', 'shop']).catch((error) => error);
  expect(message).toContain('access was refused (access_denied)');
  expect(message).toContain(advice);

  server.user.refuses = false;
  const signedIn = await user.start(server.url, ['--name=shop', '--sign-in']).closed;
  expect(signedIn).toMatchObject({ code: 0, stdout: '', stderr: expect.stringContaining('signed in to 127.0.0.1') });
  expect(await echo(await user.connect1(server.url, ['--name', 'shop']))).toBe('hi');
  expect(server.seen.signIns).toHaveLength(2);
});

test('if the host gives up during a sign-in, its log and doctor name the command, until the server answers', async () => {
  const server = await serveProtected();
  const user = newUser();
  const { home, db } = user;
  const config = join(home, 'mcp.json');
  const args = [MCP_TAP, '--name', 'shop', '--url', server.url, '--stdio'];
  writeFileSync(config, JSON.stringify({ mcpServers: { shop: { command: NODE, args } } }));
  const machine = { platform: 'linux', home, cwd: home, env: isolated(home) };
  const diagnosis = () => diagnose(machine, { files: [config] }, db).find(({ check }) => check === 'entry');
  const advice = expect.stringContaining(`mcp-tap --name=shop --url ${server.url} --sign-in`);

  const tap = user.start(server.url, ['--name', 'shop']);
  server.user.beforeConsent = () => new Promise(() => tap.child.kill());
  tap.send(ndjson(request(0, 'initialize', {})));
  expect(await tap.closed).toMatchObject({ signal: 'SIGTERM', stderr: advice });
  expect(diagnosis()).toMatchObject({ level: 'warning', message: advice });

  server.user.beforeConsent = async () => {};
  await user.connect1(server.url, ['--name', 'shop']);
  expect(diagnosis().level).toBe('ok');
});

test('a registered client signs in on its own port, which ignores a return with another state', async () => {
  const { port } = new URL(await deadOrigin());
  const redirect = `http://localhost:${port}/callback`;
  const secret = 'client-secret-5d41402abc4b';
  const server = await serveProtected({
    registered: { client_id: 'ours', client_secret: secret, redirect_uris: [redirect] },
  });
  const user = newUser({
    TAPS_OAUTH_CLIENT_ID: 'ours',
    TAPS_OAUTH_CLIENT_SECRET: secret,
    TAPS_OAUTH_CALLBACK_PORT: port,
    TAPS_OAUTH_SCOPE: 'read write',
  });
  let strayStatus;
  server.user.beforeConsent = async () => {
    strayStatus = (await fetch(`${redirect}?code=other&state=other`)).status;
  };
  const client = await user.connect1(server.url);
  server.expireAccess();
  expect(await echo(client)).toBe('hi');
  await client.close();
  expect(strayStatus).toBe(400);
  expect(server.seen).toMatchObject({ signIns: [{ redirectUri: redirect, scopes: ['read', 'write'] }], refreshes: 1 });
  expect(bytesIn(user.home).includes(secret)).toBe(false);
});

test('a refused Authorization header starts no sign-in, and the refusal does not repeat it', async () => {
  const server = await serveProtected();
  const user = newUser({ TAPS_HEADER_1: 'Authorization: Bearer wrong-key-0123456789' });
  const { message } = await user.connect1(server.url, ['--no-mask']).catch((error) => error);
  expect(message).toMatch(/HTTP 401 Unauthorized: .*\[masked\] has expired/);
  expect(server.seen.headersAtIssuer).toEqual([]);
  expect(JSON.stringify(user.run().frames())).not.toContain('wrong-key');
});

test('with TAPS_OAUTH=off a refusal starts no sign-in', async () => {
  const server = await serveProtected();
  await expect(newUser({ TAPS_OAUTH: 'off' }).connect1(server.url)).rejects.toThrow('HTTP 401 Unauthorized');
  expect(server.seen.headersAtIssuer).toEqual([]);
});
