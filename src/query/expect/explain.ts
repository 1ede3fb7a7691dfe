import { flagsToRead } from '../../store/stand-ins.js';
import { excerptJson } from '../../text/json.js';
import { commandLine, excerpt, formatAge, printable } from '../../text/text.js';
import type { Difference } from '../compare.js';
import type { Judgement, Listed } from './judge.js';

export interface RunLocation {
  db: string;
  run: string;
  startedAt: number;
}

const MAX_LISTED = 5;
const VALUE_WIDTH = 120;

/** The one text for every assertion's outcome. It is bounded, and recorded text in it is escaped. */
export function explain(judgement: Judgement, where: RunLocation): string {
  const { outcome, wanted, found, searched, reasons, nearest, remark } = judgement;
  const [heading, listed] = judgement.listed ?? ['', []];
  const headline = `${wanted}, found ${found} (run ${excerpt(where.run)}, ${formatAge(where.startedAt, Date.now())}, ${searched} searched)`;
  if (outcome === 'pass') {
    const more = remark === undefined ? [] : [list(`  ${heading}: `, listed, describe), `  ${remark}`];
    return [`Holds: expected ${headline}`, ...more].filter(Boolean).join('\n');
  }

  const sections = [outcome === 'fail' ? `Expected ${headline}` : `Cannot tell: expected ${headline}`];
  if (outcome === 'cannot-tell') sections.push(list('  - ', reasons, printable));
  if (listed.length > 0) sections.push(list(`  ${heading}: `, listed, describe));
  if (nearest) sections.push(`  Nearest: ${describe(nearest)}\n${describeDifferences(nearest.fit.differences)}`);
  sections.push(`  See it: ${commandToSee(where, nearest?.frame ?? judgement.frame ?? listed[0]?.frame)}`);
  return sections.join('\n\n');
}

export function commandToSee({ db, run }: Pick<RunLocation, 'db' | 'run'>, frame: number | null | undefined): string {
  const around = typeof frame === 'number' ? ['--around', String(frame)] : [];
  return commandLine(['taps', 'frames', ...flagsToRead(db), '--run', run, ...around]);
}

/** Two long texts are shown from shortly before the place where they part. */
export function showBoth({ expected, received, wanted }: Difference): [string, string] {
  const show = (value: unknown): string => (value === undefined ? 'nothing' : excerptJson(value, VALUE_WIDTH));
  if (wanted !== undefined) return [excerpt(wanted, VALUE_WIDTH), show(received)];
  if (typeof expected !== 'string' || typeof received !== 'string') return [show(expected), show(received)];
  let common = 0;
  while (common < expected.length && expected[common] === received[common]) common++;
  if (common < VALUE_WIDTH - 20) return [show(expected), show(received)];
  return [`…${show(expected.slice(common - 20))}`, `…${show(received.slice(common - 20))}`];
}

function describe({ label, details }: Listed): string {
  return `${label}, ${details()}`;
}

function describeDifferences(differences: Difference[]): string {
  const width = Math.max(...differences.slice(0, MAX_LISTED).map(({ path }) => excerpt(path, 60).length)) + 3;
  return list('    ', differences, (difference) => {
    const [expected, received] = showBoth(difference);
    return `${excerpt(difference.path, 60).padEnd(width)}expected ${expected}\n    ${' '.repeat(width)}received ${received}`;
  });
}

function list<Item>(prefix: string, items: Item[], show: (item: Item) => string): string {
  const lines = items.slice(0, MAX_LISTED).map((item) => prefix + show(item));
  if (items.length > MAX_LISTED) lines.push(`${' '.repeat(prefix.length)}and ${items.length - MAX_LISTED} more`);
  return lines.join('\n');
}
