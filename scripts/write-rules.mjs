// Writes the table of rules in a page from the rules themselves. Build first. Usage: write-rules.mjs [PAGE]
import { writeTable } from './page-table.mjs';

const page = process.argv[2] ?? new URL('../docs/checks.md', import.meta.url);
/** @type {{ allRules(): import('../src/query/check/rule.js').Rule[] }} */
const { allRules } = await import(new URL('../dist/query/check/rules.js', import.meta.url).href);

const errorsFirst = allRules().toSorted((one, other) => one.level.localeCompare(other.level));
writeTable(
  page,
  ['rule', 'level', 'found when'],
  errorsFirst.map(({ id, level, explanation }) => [`\`${id}\``, level, explanation]),
);
