import { expect, test } from 'vitest';
import { failuresOf, follow, SERVER_GUIDE, serverProject } from '../support/guides.js';
import { newFolder } from '../support/processes.js';
import { isInstalled } from '../support/programs.js';
import { AGENTS, pathWith } from './agents.mjs';
import { startOffline } from './offline.js';

test.runIf(AGENTS.includes('gemini'))('Test my MCP server, with the real agent', { timeout: 360_000 }, async () => {
  const { cwd, env } = serverProject();
  const PATH = `${env.PATH}:${pathWith('gemini', newFolder())}`;
  const steps = SERVER_GUIDE.withAgent.filter(({ command }) => !command?.startsWith('pytest') || isInstalled('pytest'));
  const launch = (line, options) => startOffline(line, options).finish();
  const results = await follow(steps, { cwd, env: { ...env, PATH, NO_COLOR: '1' } }, launch);
  expect(failuresOf(results), results.map(({ stdout }) => stdout).join('')).toEqual([]);
  for (const { command, stdout } of results) if (/^(vitest|pytest)/.test(command)) expect(stdout).toContain('1 passed');
});
