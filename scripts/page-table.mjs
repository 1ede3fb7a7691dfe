import { readFileSync, writeFileSync } from 'node:fs';

/**
 * Replaces the table of a page whose first column has the same heading.
 * @param {string | URL} page
 * @param {string[]} head
 * @param {string[][]} body
 */
export function writeTable(page, head, body) {
  const rows = body.map((row) => row.map((cell) => cell.replaceAll('|', '\\|')));
  const widths = head.map((_, column) => Math.max(...[head, ...rows].map((row) => row[column]?.length ?? 0)));
  const table = [head, widths.map((width) => '-'.repeat(width)), ...rows]
    .map((row) => `| ${row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join(' | ')} |\n`)
    .join('');

  const text = readFileSync(page, 'utf8');
  const old = new RegExp(`^\\| ${head[0]} .*\\n(\\|.*\\n)+`, 'm');
  if (!old.test(text)) throw new Error(`${page} has no table that starts with "${head[0]}".`);
  writeFileSync(
    page,
    text.replace(old, () => table),
  );
}
