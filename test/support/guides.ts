import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { textOf, userShell } from './docs.js';
import { newFolder, ROOT, start } from './processes.js';

/** What a page tells its reader to do: a `file` to save, or a `command` to run, with the `output` that it shows. */
export function stepsOf(page) {
  const steps = [];
  for (const [, language, text] of textOf(page).matchAll(/^```(\w*)\n(.*?)^```$/gms)) {
    if (language === 'sh') steps.push({ command: text });
    else if (language === 'text') steps.at(-1).output = text;
    else steps.push({ file: /^(?:\/\/|#) (\S+)\n/.exec(text)[1], text });
  }
  return steps;
}

const serverSteps = stepsOf('docs/guides/test-my-mcp-server.md');
const firstWithAgent = serverSteps.findIndex(({ file }) => file === 'scenario.yaml');

/** The guide to testing a server, in two parts. Each starts with the set-up and the server. */
export const SERVER_GUIDE = {
  alone: serverSteps.slice(0, firstWithAgent),
  withAgent: serverSteps.toSpliced(2, firstWithAgent - 2),
};

/** Options for a shell in an empty folder, with a throw-away home and the executables on its PATH. */
export const emptyFolder = () => ({ ...userShell(), cwd: newFolder() });

/** The same, with links in place of the packages that the guide installs. */
export function serverProject() {
  const options = emptyFolder();
  const modules = join(options.cwd, 'node_modules');
  mkdirSync(join(modules, '.bin'), { recursive: true });
  symlinkSync(ROOT, join(modules, 'agent-taps'));
  for (const name of ['@modelcontextprotocol', 'zod', 'vitest', '.bin/vitest'])
    symlinkSync(join(ROOT, 'node_modules', name), join(modules, name));
  return options;
}

/** Leaves out what can differ between two runs, and with it the widths of the columns. */
export const stable = (output) =>
  output
    .replace(/\d{4}-\d\d-\d\d|\d\d:\d\d(:[\d.]+)?/g, 'WHEN')
    .replace(/just now/g, '1 s ago')
    .replace(/\b[\d.]+ (ms|s|min)\b/g, 'TIME')
    .replace(/(?<![\w.*])\/[^\s",]+/g, 'PATH')
    .replace(/\b(shipping|replay|gemini|mine|taps)-[a-z0-9]{8}\b/g, '$1-ID')
    .replace(/\b(frame|around) \d+/g, '$1 N')
    .replace(/\[masked:[\w.]+\]/g, 'MASK')
    .replace(/ +/g, ' ')
    .trim();

/**
 * Does the steps in a folder, compares each output that is shown, and returns the result of each command. Tests have
 * no network, so the lines for npm are left out. `launch` runs a command line to its end.
 */
export async function follow(steps, { cwd, env }, launch = (line, options) => start(line, options).finish()) {
  const results = [];
  const exports = [];
  for (const { file, text, command, output } of steps) {
    if (file) {
      writeFileSync(join(cwd, file), text);
      continue;
    }
    const script = ['exec 2>&1', ...exports, command.replace(/^npm .*/gm, '')].join('\n');
    exports.push(...(command.match(/^export .*/gm) ?? []));
    const { code, stdout } = await launch(['sh', '-ec', script], { cwd, env });
    if (output !== undefined) expect.soft(stable(stdout), command).toBe(stable(output));
    results.push({ command, code, stdout });
  }
  return results;
}

/** The last line of each command that did not exit 0, with its status. */
export const failuresOf = (results) =>
  results.filter(({ code }) => code !== 0).map(({ command, code }) => [command.trim().split('\n').at(-1), code]);
