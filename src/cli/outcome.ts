import { writeFileSync } from 'node:fs';
import type { InferredOptionTypes } from 'yargs';
import type { RunOutcome } from '../query/across/results.js';
import type { Outcome } from '../query/expect/judge.js';
import type { JunitSuite } from '../query/junit.js';
import { refuseToOverwriteDatabase } from '../store/database-files.js';
import { locateDatabase } from '../store/location.js';
import { plural, printable } from '../text/text.js';
import { choiceFlag, nameFlag, usageError } from './command.js';
import { JSON_FLAG } from './flags.js';
import { jsonLine, OUTCOME_STYLE, paint, write, writeLines } from './output.js';

export const OUTCOME_WORDS = { pass: 'holds', fail: 'FAILS', 'cannot-tell': 'CANNOT TELL' };
const COUNTED_AS = { fail: 'failed', 'cannot-tell': 'cannot be told', 'not-applicable': 'not applicable' };

export const REPORT_FLAGS = {
  ...JSON_FLAG,
  reporter: choiceFlag('What to print', ['text', 'json', 'junit']),
  junit: nameFlag('Also write a JUnit report to this file'),
};

export type ReportArgs = InferredOptionTypes<typeof REPORT_FLAGS> & { db: string | undefined };

export function printsText({ json, reporter = 'text' }: ReportArgs): boolean {
  return !json && reporter === 'text';
}

export async function printReport(
  args: ReportArgs,
  report: { text: string[]; json: unknown[]; junit: JunitSuite[] },
): Promise<void> {
  const { reporter = args.json ? 'json' : 'text' } = args;
  if (args.json && reporter !== 'json') throw usageError(`--json cannot be combined with --reporter ${reporter}`);
  const xml = async (): Promise<string> => (await import('../query/junit.js')).junitReport(report.junit);
  if (args.junit !== undefined) {
    refuseToOverwriteDatabase(args.junit, locateDatabase(args.db));
    writeFileSync(args.junit, await xml());
  }
  if (reporter === 'junit') await write(await xml());
  else await writeLines(reporter === 'json' ? report.json.map(jsonLine) : report.text);
}

export function outcomeLines({ outcome, message }: { outcome: Outcome; message: string }): string[] {
  return message.split('\n').map((line, index) => (index === 0 ? paint(OUTCOME_STYLE[outcome], line) : line));
}

/** A line for each result that holds, the whole message of each that does not, and a total. */
export function resultLines(results: { name: string; outcome: Outcome; message: string }[]): string[] {
  const [only, ...others] = results;
  if (only && others.length === 0) return outcomeLines(only);
  const lines = results.flatMap(({ name, outcome, message }) => {
    const heading = `${paint(OUTCOME_STYLE[outcome], OUTCOME_WORDS[outcome])}  ${printable(name)}`;
    const details = message.split('\n');
    if (outcome === 'pass') return [heading, ...details.slice(1).map((line) => `     ${line}`)];
    return [heading, ...details.map((line) => line && `    ${line}`), ''];
  });
  const misses = results.filter(({ outcome }) => outcome !== 'pass');
  const held = `${results.length - misses.length} of ${plural(results.length, 'expectation')} held`;
  const sum = misses.length > 0 ? `${held}, ${countOutcomes(misses, 'held')}` : held;
  return [...lines, ...(lines.at(-1) === '' ? [] : ['']), `${sum}.`];
}

/** Counts outcomes in words, such as "3 passed, 1 failed". A run passes its checks, and an expectation holds. */
export function countOutcomes(results: { outcome: RunOutcome }[], pass: 'passed' | 'held'): string {
  const counts = Object.entries({ pass, ...COUNTED_AS }).flatMap(([wanted, word]) => {
    const { length } = results.filter(({ outcome }) => outcome === wanted);
    return length > 0 ? `${length} ${word}` : [];
  });
  return counts.join(', ');
}
