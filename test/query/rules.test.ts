import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { allRules } from '../../dist/query/check/rules.js';
import { newDb } from '../support/processes.js';

test('the table in docs/checks.md is the one that scripts/write-rules.mjs writes', () => {
  const page = readFileSync('docs/checks.md', 'utf8');
  const copy = `${newDb()}.md`;
  writeFileSync(copy, page.replace(/^\| `phantom-call` .*\n/m, ''));
  expect(readFileSync(copy, 'utf8')).not.toBe(page);
  execFileSync(process.execPath, ['scripts/write-rules.mjs', copy]);
  expect(readFileSync(copy, 'utf8')).toBe(page);
});

test('each rule is in the list, and in a file of its own name', () => {
  expect(
    allRules()
      .map(({ id }) => `${id}.ts`)
      .sort(),
  ).toEqual(readdirSync('src/query/check/rules').sort());
});
