import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { nodeFrom } from '../agents/node.mjs';
import { blocksOf } from '../support/docs.js';
import { ACP_TAP, NODE, run } from '../support/processes.js';
import { fromNpm } from './programs.mjs';
import { eventually, expectScriptedTurn, newUser, PROMPT, processes, SHIPPING, scriptedGemini } from './support.js';

test("with the manual's snippet, a turn of Gemini CLI is recorded with its MCP call and its edit", async () => {
  const user = newUser();
  const { args, env } = await scriptedGemini(user);
  const snippet = JSON.parse(blocksOf('docs/editors.md', 'json').find((block) => block.includes('"argv"')));
  user.write('.acpx/config.json', JSON.stringify({ ...snippet, mcpServers: [{ name: 'shipping', ...SHIPPING }] }));
  for (const [name, file] of Object.entries({ 'acp-tap': ACP_TAP, gemini: args[0], node: NODE }))
    symlinkSync(file, join(user.home, name));

  const before = processes();
  const acpx = [nodeFrom(22), fromNpm('acpx/dist/cli.js'), '--approve-all', 'gemini', 'exec', PROMPT];
  const { code, stdout, stderr } = await run(acpx, '', user.options({ ...env, PATH: `${user.home}:/usr/bin:/bin` }));
  expect([code, stdout], stderr).toEqual([0, expect.stringContaining('I noted the price.')]);
  await eventually(() => expect(processes().filter((line) => !before.includes(line))).toEqual([]));
  await expectScriptedTurn(user, 'gemini');
});
