import { dirname } from 'node:path';
import { expect, test } from 'vitest';
import { diagnose } from '../../dist/hosts/doctor/diagnose.js';
import { edit, newUser } from './support.js';

const json = JSON.stringify;
const CACHE = '.local/share/zed/external_agents/registry';
const file = '.config/zed/settings.json';
const SETTINGS = `{
  "agent_servers": {
    "a": {
      "default_mode": "plan", // mine
      "type": "registry",
      "env": { "KEY": "hunter2", "COLOR": "mine" },
    },
  },
}`;
const npx = (version) => ({
  npx: { package: `@shop/a@${version}`, args: ['--acp'], env: { COLOR: 'no', UPDATE: 'no' } },
});
const build = { archive: 'https://example.com/a.tar.gz', cmd: './bin/a', args: ['acp'] };
const BINARY = { binary: { 'linux-x86_64': build, 'linux-aarch64': build }, ...npx('1.0.0') };

function zedUser() {
  const user = newUser();
  user.machine.env.PATH = dirname(user.write('bin/npx', '', { mode: 0o755 }));
  const publish = (version, distribution = npx(version)) =>
    user.write(`${CACHE}/registry.json`, json({ agents: [{ id: 'other' }, { id: 'a', version, distribution }] }));
  return { ...user, publish, edit: (verb, text) => edit(verb, text, { file, user }) };
}

const agentIn = ({ after }) => after.value.agent_servers.a;
const commandIn = (result) => agentIn(result).args.slice(agentIn(result).args.indexOf('--') + 1);

test('an agent from npm is wrapped under its id, with a word on updates, and comes back', () => {
  const user = zedUser();
  user.publish('1.9.0');
  const wrapped = user.edit('wrap', SETTINGS);
  const env = { KEY: 'hunter2', COLOR: 'mine', UPDATE: 'no' };
  expect(agentIn(wrapped)).toMatchObject({ type: 'custom', default_mode: 'plan', env });
  expect(agentIn(wrapped).args.join(' ')).toMatch(
    / --name a --tap-mcp --tap-files -- npx --yes -- @shop\/a@1.9.0 --acp$/,
  );
  expect(wrapped.outcomes[0].warnings[0]).toContain('it stays at version 1.9.0');
  expect(user.edit('wrap', wrapped.text).outcomes[0].changes).toBe(false);
  expect(user.edit('unwrap', wrapped.text).text).toBe(SETTINGS);
});

test('doctor reports only a newer version, and wrap takes it', () => {
  const user = zedUser();
  user.publish('1.9.0');
  const { text } = user.edit('wrap', SETTINGS);
  const reportAt = (version) => {
    user.publish(version);
    user.write(file, text);
    return diagnose(user.machine, {}, `${user.home}/a.db`).find(({ check }) => check === 'entry').message;
  };
  for (const version of ['1.8.0', '1.9.0-beta.1', '1.9.0']) expect(reportAt(version)).toContain('has never recorded');
  expect(reportAt('1.10.0')).toContain("at version 1.9.0, and Zed's registry has 1.10.0");
  const updated = user.edit('wrap', text);
  expect(commandIn(updated)).toContain('@shop/a@1.10.0');
  expect(user.edit('unwrap', updated.text).text).toBe(SETTINGS);
});

test("the user's edits stay: variables in the registry's entry, and a new command in their own", () => {
  const user = zedUser();
  user.publish('1.9.0');
  const { text } = user.edit('wrap', SETTINGS);
  expect(agentIn(user.edit('unwrap', text.replace('"KEY"', '"NEW"')))).toEqual({
    ...{ type: 'registry', default_mode: 'plan' },
    env: { NEW: 'hunter2', COLOR: 'mine' },
  });
  expect(agentIn(user.edit('unwrap', text.replace('"--acp"', '"--acp", "-v"')))).toMatchObject({
    ...{ type: 'custom', command: 'npx' },
    args: ['--yes', '--', '@shop/a@1.9.0', '--acp', '-v'],
  });
});

test("an agent with a build for this machine starts from Zed's download of that version", () => {
  const user = zedUser();
  user.publish('1.0.0', BINARY);
  user.write(`${CACHE}/a/v_0.9.0_1f_2e/bin/a`, '');
  expect(user.edit('wrap', SETTINGS).reasons.a).toContain('has not downloaded version 1.0.0');
  const program = user.write(`${CACHE}/a/v_1.0.0_3d_4c/bin/a`, '');
  expect(commandIn(user.edit('wrap', SETTINGS))).toEqual([program, 'acp']);
});

test.each([
  ['has not yet fetched', () => {}],
  ['is damaged', (user) => user.write(`${CACHE}/registry.json`, '{"agents":')],
  ['none of that id', (user) => user.write(`${CACHE}/registry.json`, '{"agents":[]}')],
  ['no build for linux', (user) => user.publish('1.0.0', { uvx: { package: 'a' } })],
  ['needs npx', (user) => user.publish('1.0.0') && Object.assign(user.machine.env, { PATH: user.home })],
])('it is refused with "%s"', (cause, prepare) => {
  const user = zedUser();
  prepare(user);
  expect(user.edit('wrap', SETTINGS).reasons.a).toContain(cause);
});
