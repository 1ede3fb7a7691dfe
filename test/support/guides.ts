import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { textOf } from './docs.js';
import { start } from './processes.js';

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

/** Leaves out what differs between two runs: times, paths, the random part of names, and so the columns' widths. */
export const stable = (output) =>
  output
    .replace(/\d{4}-\d\d-\d\d|\d\d:\d\d(:[\d.]+)?/g, 'WHEN')
    .replace(/\b[\d.]+ (ms|s|min)\b/g, 'TIME')
    .replace(/(?<![\w.*])\/[^\s",]+/g, 'PATH')
    .replace(/\b(shipping|replay|scenario|regression|gemini|mine|taps|demo)-[a-z0-9]{8}\b/g, '$1-ID')
    .replace(/ +/g, ' ')
    .trim();

/**
 * Does the steps in a folder, compares each output that is shown, and returns the result of each command. The test has
 * no network, so it puts the packages in place itself. `launch` starts a shell's command line.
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
