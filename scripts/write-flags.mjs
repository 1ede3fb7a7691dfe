// Writes the tables of flags in a page from the executables themselves. Build first. Usage: write-flags.mjs [PAGE]
import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { writeTable } from './page-table.mjs';

const page = process.argv[2] ?? new URL('../docs/flags.md', import.meta.url);

/** @type {(script: string, ...words: string[]) => string} */
const outputOf = (script, ...words) =>
  execFileSync(process.execPath, [fileURLToPath(new URL(`../dist/${script}`, import.meta.url)), ...words], {
    encoding: 'utf8',
  });

// The script for fish has every command and flag with its description, and takes one process to get.
const completions = outputOf('cli/main.js', 'completion', 'fish');

/** @param {string} command */
function flagsOf(command) {
  const flags = [...completions.matchAll(new RegExp(`'__taps_in ${command}' -l (\\S+)(.*)`, 'g'))];
  return flags
    .map(([, name, description]) => (description?.includes(`--no-${name}`) ? `--no-${name}` : `--${name}`))
    .filter((flag) => flag !== '--help');
}

const commands = [...completions.matchAll(/'__taps_at ?(\S*)' -a (\S+) -d '(.*)'/g)].map(
  ([, family, word, summary]) => {
    const name = `${family} ${word}`.trim();
    const flags = flagsOf(name).map((flag) => `\`${flag}\``);
    return [`\`${name}\``, `${summary?.replaceAll("\\'", "'")}.`, flags.join(' ')];
  },
);
writeTable(page, ['command', 'purpose', 'flags'], commands);

for (const tap of ['acp-tap', 'mcp-tap']) {
  // A long option has its description on the next line.
  const options = [...outputOf(`bin/${tap}.cjs`, '--help').matchAll(/^ {2}(--\S+(?: \S+)?)\s{2,}(.*)/gm)];
  writeTable(
    page,
    [`\`${tap}\``, 'meaning'],
    options.map(([, option, meaning = '']) => [`\`${option}\``, meaning]),
  );
}
