import type { Call } from '../model/call.js';
import { describeCount } from '../query/check/repeats.js';
import type { CallChange, Change, ValueChange } from '../query/diff/changes.js';
import type { RunDiff } from '../query/diff/diff.js';
import { showBoth } from '../query/expect/explain.js';
import { excerptJson } from '../text/json.js';
import { excerpt, plural, printable } from '../text/text.js';
import { nameFlag, repeatable } from './command.js';
import { jsonLine, paint, type Style, warn, writeLines } from './output.js';

export const IGNORE_FLAG = {
  ignore: repeatable(nameFlag('Leave out a path such as result or arguments.id, or order, tools, files or findings')),
};

const MARKS: Record<CallChange['change'], [mark: string, style: Style]> = {
  added: ['+', 'green'],
  dropped: ['-', 'red'],
  changed: ['~', 'yellow'],
  reordered: ['>', 'cyan'],
};

const MAX_CHANGES = 100;
const MAX_LISTED = 5;

/** With `json`, each change is one line, and the doubts go to stderr. */
export async function printDiff(diff: RunDiff, json = false): Promise<void> {
  const doubts = bounded(diff.doubts, MAX_LISTED, (doubt) => [printable(doubt)]);
  if (json) {
    for (const doubt of doubts) warn(`cannot tell: ${doubt}`);
    return writeLines(diff.changes.map(jsonLine));
  }
  const sections = [
    [headline(diff)],
    bounded(diff.changes, MAX_CHANGES, (change) => changeLines(change, diff)),
    doubts.length > 0 ? ['Not known:', ...doubts.map((doubt) => `  ${doubt}`)] : [],
  ];
  await writeLines(sections.flatMap((lines, index) => (index > 0 && lines.length > 0 ? ['', ...lines] : lines)));
}

function headline({ outcome, first, second, changes, compared }: RunDiff): string {
  const runs = `${excerpt(first)} and ${excerpt(second)}`;
  const basis = `(${plural(compared.calls, 'call')} and ${plural(compared.tools, 'tool definition')} in both)`;
  if (outcome === 'pass') return paint('green', `No difference between ${runs} ${basis}`);
  if (outcome === 'fail') return paint('red', `${plural(changes.length, 'difference')} between ${runs} ${basis}`);
  return paint('yellow', `Cannot tell whether ${runs} differ ${basis}`);
}

function changeLines(change: Change, diff: RunDiff): string[] {
  const [mark, style] = MARKS[change.change];
  const label = paint(style, `${mark} ${`${change.change}${change.certain ? '' : '?'}`.padEnd(10)}`);
  if (change.type === 'file') return [`${label} file ${excerpt(change.file.path, 200)} was ${change.file.kind}`];
  if (change.type === 'finding') {
    const { rule, frame, count, message } = change.finding;
    return [
      `${label} finding ${rule}${frame === null ? '' : `, frame ${frame}`}${describeCount(count)}`,
      `    ${printable(message)}`,
    ];
  }
  const tool = `${excerpt(change.tool, 60)}${change.server === null ? '' : ` on ${excerpt(change.server, 40)}`}`;
  const subject =
    change.type === 'tool' ? `definition of ${tool}` : `${numbersOf(change)}, ${tool}${requestOf(change)}`;
  return [`${label} ${subject}`, ...differenceLines(change.differences, [diff.first, diff.second])];
}

function numbersOf({ first, second }: CallChange): string {
  return `call ${[...new Set([first?.number, second?.number])].filter(Boolean).join(' → ')}`;
}

function requestOf({ first, second, differences }: CallChange): string {
  const call = (first ?? second) as Call;
  const shownBelow = differences.some(({ path }) => path.startsWith('arguments'));
  return call.arguments === null || shownBelow ? '' : ` ${excerptJson(call.arguments, 80)}`;
}

/** Each path that differs, with its two values below it, after the names of their sides. */
export function differenceLines(differences: ValueChange[], sides: [string, string]): string[] {
  const names = sides.map((name) => excerpt(name, 40));
  const width = Math.max(...names.map(({ length }) => length));
  const lines = bounded(differences, MAX_LISTED, ({ path, first, second }) => [
    excerpt(path),
    ...showBoth({ path, expected: first, received: second }).map(
      (value, index) => `  ${paint('dim', names[index]?.padEnd(width) ?? '')}  ${value}`,
    ),
  ]);
  return lines.map((line) => `    ${line}`);
}

function bounded<Item>(items: Item[], limit: number, linesOf: (item: Item) => string[]): string[] {
  const more = items.length > limit ? [`and ${items.length - limit} more`] : [];
  return [...items.slice(0, limit).flatMap(linesOf), ...more];
}
