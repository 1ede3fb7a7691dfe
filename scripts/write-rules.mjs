// Writes the table of rules in a page from the rules themselves. Build first. Usage: write-rules.mjs [PAGE]
import { readFileSync, writeFileSync } from 'node:fs';

const page = process.argv[2] ?? new URL('../docs/checks.md', import.meta.url);
/** @type {{ allRules(): import('../src/query/check/rule.js').Rule[] }} */
const { allRules } = await import(new URL('../dist/query/check/all-rules.js', import.meta.url).href);

const head = ['rule', 'level', 'found when'];
const errorsFirst = allRules().toSorted((one, other) => one.level.localeCompare(other.level));
const rows = errorsFirst.map(({ id, level, explanation }) => [`\`${id}\``, level, explanation]);
const widths = head.map((_, column) => Math.max(...[head, ...rows].map((row) => row[column]?.length ?? 0)));
const table = [head, widths.map((width) => '-'.repeat(width)), ...rows]
  .map((row) => `| ${row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join(' | ')} |\n`)
  .join('');

writeFileSync(
  page,
  readFileSync(page, 'utf8').replace(/^\| rule .*\n(\|.*\n)+/m, () => table),
);
