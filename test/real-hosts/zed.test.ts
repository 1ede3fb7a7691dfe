import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import which from 'which';
import { nodeFrom } from '../agents/node.mjs';
import { read } from '../hosts/support.js';
import { serveStreamable } from '../support/http-servers.js';
import { ACP_TAP, CLI, DEMO_AGENT, NODE } from '../support/processes.js';
import { openInFirefox } from './firefox.js';
import { eventually, expectScriptedTurn, newUser, PROMPT, SHIPPING, scriptedGemini } from './support.js';
import { openThread, SETTINGS, settingsWith } from './zed.js';

const hasEnded = (recorded) => expect(recorded.sessions()[0].turns).toMatchObject([{ stopReason: 'end_turn' }]);

/** Runs `use` between `wrap` and an `unwrap` that must give back the same bytes. */
async function whileWrapped(user, sections, use) {
  const settings = settingsWith(sections);
  const file = user.write(SETTINGS, settings);
  const names = Object.values(sections).flatMap(Object.keys);
  const wrapped = await user.taps('wrap', ...names, '--yes');
  expect(wrapped.code, wrapped.stderr).toBe(0);
  await use();
  expect((await user.taps('unwrap', '--all', '--yes')).code).toBe(0);
  expect(read(file)).toBe(settings);
}

test('a turn of Gemini CLI is recorded with its MCP call and its edit', async () => {
  const user = newUser();
  const agent_servers = { real: { type: 'custom', ...(await scriptedGemini(user)) } };
  const context_servers = { shipping: SHIPPING, remote: { url: await serveStreamable() } };
  await whileWrapped(user, { agent_servers, context_servers }, async () => {
    const zed = await openThread(user, 'real', PROMPT);
    await zed.prompt(hasEnded);
    await zed.quit();
    const { connections } = user.runOf('real').summary();
    expect(connections.map(({ name }) => name)).toEqual(expect.arrayContaining(['shipping', 'remote']));
    expect(await user.taps('doctor')).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('0 errors, 0 warnings'),
    });
    await expectScriptedTurn(user, 'real');
  });
});

describe('an agent of the registry', () => {
  const agent_servers = { shop: { type: 'registry' } };

  /** Zed's copy of the registry names a package in a folder, which runs this command. */
  function userWithRegistry(args) {
    const user = newUser();
    user.write('package/start', '#!/bin/sh\nexec "$@"\n', { mode: 0o755 });
    const manifest = user.write('package/package.json', '{"name":"shop","version":"1.0.0","bin":"start"}');
    const distribution = { npx: { package: dirname(manifest), args } };
    const agents = [{ id: 'shop', name: 'Shop', description: 'Quotes prices', version: '1.0.0', distribution }];
    user.write('.local/share/zed/external_agents/registry/registry.json', JSON.stringify({ version: '1.0.0', agents }));
    return user;
  }

  async function expectTurn(user) {
    const zed = await openThread(user, 'shop', 'Hello');
    await zed.prompt(hasEnded);
    await zed.quit();
  }

  test('is started by Zed itself from the copy that wrap reads', async () => {
    const user = userWithRegistry([NODE, ACP_TAP, '--name', 'shop', '--', NODE, DEMO_AGENT]);
    const node = { path: nodeFrom(22), npm_path: which.sync('npm') };
    user.write(SETTINGS, settingsWith({ agent_servers, node }));
    await expectTurn(user);
  });

  test('is recorded under its id once it is wrapped', async () => {
    const user = userWithRegistry([NODE, DEMO_AGENT]);
    await whileWrapped(user, { agent_servers }, () => expectTurn(user));
  });
});

test('taps replay agent plays a recording to it', async () => {
  const user = newUser();
  const db = join(user.home, 'demo.db');
  await user.taps('demo', '--db', db, '--run', 'demo');
  const agent = { type: 'custom', command: NODE, args: [CLI, 'replay', 'agent', '--db', db, '--run', 'demo'] };
  await whileWrapped(user, { agent_servers: { replay: agent } }, async () => {
    const zed = await openThread(user, 'replay', 'Anything');
    await zed.prompt(hasEnded);
    await zed.quit();
    expect(user.runOf('replay').sessions()[0].turns[0].answer).toContain('9.00 USD');
  });
});

test('taps mock is its agent, and is steered from Firefox', async () => {
  const user = newUser();
  await whileWrapped(
    user,
    { agent_servers: { mock: { type: 'custom', command: NODE, args: [CLI, 'mock'] } } },
    async () => {
      const zed = await openThread(user, 'mock', 'Hello mock');
      await zed.prompt((recorded) => expect(recorded.sessions()[0].turns).toHaveLength(1));
      const [url] = user
        .runOf('mock')
        .frames({ from: 'stderr' })
        .flatMap(({ line }) => /http:\S+/.exec(line) ?? []);
      const { page, shows, close } = await openInFirefox(url);
      await shows('body', 'Hello mock');
      await page.locator('::-p-aria([name="Read file"][role="button"])').click();
      await page.locator('form ::-p-aria([name="Path"][role="textbox"])').fill('price.txt');
      await page.keyboard.press('Enter');
      await eventually(() =>
        expect(user.runOf('mock').frames({ from: 'client' }).at(-1).line).toContain('The price is unknown.'),
      );
      await page.locator('::-p-aria([name="End turn"][role="button"])').click();
      await eventually(() => hasEnded(user.runOf('mock')));
      await close();
      await zed.quit();
    },
  );
});
