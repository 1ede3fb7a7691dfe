import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { ACP_TAP, CLI, MCP_TAP, newFolder, ROOT } from './processes.js';

export const textOf = (page) => readFileSync(join(ROOT, page), 'utf8');

/** The fenced blocks of one language in a page. */
export const blocksOf = (page, language) =>
  [...textOf(page).matchAll(new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, 'gs'))].map(([, block]) => block);

/** The shell blocks of a page. A test runs each of them; the docs test checks that every page has one. */
export const commandsOf = (page) => blocksOf(page, 'sh');

/** Options for a process in a throw-away home, with the three executables on its PATH. */
export function userShell() {
  const home = newFolder();
  for (const [name, file] of Object.entries({ taps: CLI, 'acp-tap': ACP_TAP, 'mcp-tap': MCP_TAP }))
    symlinkSync(file, join(home, name));
  return { cwd: home, env: { HOME: home, PATH: `${home}:${process.env.PATH}` } };
}
