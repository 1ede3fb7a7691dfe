import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { ACP_TAP, CLI, commandLines, MCP_TAP, newFolder, ROOT } from './processes.js';

export const textOf = (page) => readFileSync(join(ROOT, page), 'utf8');

/** The fenced blocks of one language in a page. */
export const blocksOf = (page, language) =>
  [...textOf(page).matchAll(new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, 'gs'))].map(([, block]) => block);

/**
 * The shell blocks of a page, for a test that runs them: it fails at its end if it has left a line out. `edit` puts in
 * what only the test knows, such as a port.
 */
export function commandsOf(page, edit = (block) => block) {
  const blocks = blocksOf(page, 'sh').map(edit);
  const before = commandLines.length;
  onTestFinished(() => {
    const ran = commandLines.slice(before).join('\n');
    const lines = blocks.flatMap((block) => block.split('\n'));
    expect(
      lines.filter((line) => !ran.includes(line)),
      `lines of ${page} that were not run`,
    ).toEqual([]);
  });
  return blocks;
}

/** Options for a process in a throw-away home, with the three executables on its PATH. */
export function userShell() {
  const home = newFolder();
  for (const [name, file] of Object.entries({ taps: CLI, 'acp-tap': ACP_TAP, 'mcp-tap': MCP_TAP }))
    symlinkSync(file, join(home, name));
  return { cwd: home, env: { HOME: home, PATH: `${home}:${process.env.PATH}` } };
}
