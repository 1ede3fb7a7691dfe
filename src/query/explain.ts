import type { Call } from '../model/call.js';
import { commandLine, excerpt, excerptJson, formatAge, plural, printable } from '../model/text.js';
import type { Difference } from './compare.js';
import type { Bounds } from './expectation.js';
import type { Judgement } from './judge.js';
import type { Match } from './match.js';

export interface Subject {
  tool: string;
  bounds: Bounds;
  db: string;
  run: string;
  startedAt: number;
  searched: number;
}

const MAX_LISTED = 5;
const VALUE_WIDTH = 120;

/** The one text for every assertion's outcome. It is bounded, and recorded text in it is escaped. */
export function explain({ outcome, matches, misses, reasons }: Judgement, subject: Subject): string {
  const wanted = `${describeBounds(subject.bounds)} of ${excerpt(subject.tool)}`;
  const context = `(run ${excerpt(subject.run)}, ${formatAge(subject.startedAt, Date.now())}, ${plural(subject.searched, 'call')} searched)`;
  const headline = `${wanted}, found ${matches.length} ${context}`;
  if (outcome === 'pass') return `Holds: expected ${headline}`;

  const tooMany = matches.length > subject.bounds.max;
  const nearest = matches.length < subject.bounds.min ? findNearest(misses) : undefined;
  const sections = [outcome === 'fail' ? `Expected ${headline}` : `Cannot tell: expected ${headline}`];
  if (outcome === 'cannot-tell') sections.push(list('  - ', reasons.map(printable)));
  if (tooMany || (!nearest && matches.length > 0)) {
    sections.push(
      list(
        '  Matched: ',
        matches.map(({ evidence }) => describeCall(evidence.call)),
      ),
    );
  }
  if (nearest)
    sections.push(`  Nearest: ${describeCall(nearest.evidence.call)}\n${describeDifferences(nearest.differences)}`);

  const frame = (tooMany ? matches[subject.bounds.max] : (nearest ?? matches[0]))?.evidence.call.wire?.frame;
  const around = frame === undefined ? [] : ['--around', String(frame)];
  sections.push(`  See it: ${commandLine(['taps', 'frames', '--db', subject.db, '--run', subject.run, ...around])}`);
  return sections.join('\n\n');
}

function describeBounds({ min, max }: Bounds): string {
  if (min === max) return min === 0 ? 'no call' : plural(min, 'call');
  if (max === Number.POSITIVE_INFINITY) return `at least ${plural(min, 'call')}`;
  return min === 0 ? `at most ${plural(max, 'call')}` : `${min} to ${max} calls`;
}

function describeCall({ number, tool, server, turn, status }: Call): string {
  return `call ${number}, ${excerpt(tool)} on ${excerpt(server)}, ${turn === null ? '' : `turn ${turn}, `}${status}`;
}

/** A call of the right tool is nearer than any call of another. */
function findNearest(misses: Match[]): Match | undefined {
  const distance = ({ differences }: Match): number => (differences[0]?.path === 'tool' ? 1e9 : 0) + differences.length;
  return misses.reduce<Match | undefined>(
    (best, miss) => (best && distance(best) <= distance(miss) ? best : miss),
    undefined,
  );
}

function describeDifferences(differences: Difference[]): string {
  const width = Math.max(...differences.slice(0, MAX_LISTED).map(({ path }) => excerpt(path, 60).length)) + 3;
  const entries = differences.map((difference) => {
    const [expected, received] = showBoth(difference);
    const verb = difference.relation ? `expected ${difference.relation}` : 'expected';
    return `${excerpt(difference.path, 60).padEnd(width)}${verb} ${expected}\n    ${' '.repeat(width)}received ${received}`;
  });
  return list('    ', entries);
}

/** Two long texts are shown from shortly before the place where they part. */
function showBoth({ expected, received, relation }: Difference): [string, string] {
  const show = (value: unknown): string => (value === undefined ? 'nothing' : excerptJson(value, VALUE_WIDTH));
  if (typeof expected !== 'string' || typeof received !== 'string' || relation) return [show(expected), show(received)];
  let common = 0;
  while (common < expected.length && expected[common] === received[common]) common++;
  if (common < VALUE_WIDTH - 20) return [show(expected), show(received)];
  return [`…${show(expected.slice(common - 20))}`, `…${show(received.slice(common - 20))}`];
}

function list(prefix: string, entries: string[]): string {
  const lines = entries.slice(0, MAX_LISTED).map((entry) => prefix + entry);
  if (entries.length > MAX_LISTED) lines.push(`${' '.repeat(prefix.length)}and ${entries.length - MAX_LISTED} more`);
  return lines.join('\n');
}
