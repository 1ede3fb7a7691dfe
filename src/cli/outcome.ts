import { writeFileSync } from 'node:fs';
import type { Outcome } from '../query/expect/judge.js';
import type { JunitSuite } from '../query/junit.js';
import { refuseToOverwriteDatabase } from '../store/database-files.js';
import { locateDatabase } from '../store/location.js';
import { plural, printable } from '../text/text.js';
import { choiceFlag, nameFlag } from './command.js';
import { JSON_FLAG } from './flags.js';
import { jsonLine, paint, write, writeLines } from './output.js';
import { usageError } from './usage.js';

const STYLE = { pass: 'green', fail: 'red', 'cannot-tell': 'yellow' } as const;

export const REPORT_FLAGS = {
  ...JSON_FLAG,
  reporter: choiceFlag('reporter', 'What to print', ['text', 'json', 'junit']),
  junit: nameFlag('junit', 'Also write a JUnit report to this file'),
};

export interface Report {
  text: string[];
  json: unknown[];
  junit: JunitSuite[];
}

export async function printReport(
  args: { json: boolean | undefined; reporter: string | undefined; junit: string | undefined; db: string | undefined },
  report: Report,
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
  return message.split('\n').map((line, index) => (index === 0 ? paint(STYLE[outcome], line) : line));
}

/** Several results: a line for each that holds, all of each that does not, and their sum. */
export function resultLines(results: { name: string; outcome: Outcome; message: string }[]): string[] {
  const [only, ...others] = results;
  if (only && others.length === 0) return outcomeLines(only);
  const lines = results.flatMap((result) =>
    result.outcome === 'pass'
      ? [
          `${paint('green', 'holds')}  ${printable(result.name)}`,
          ...result.message
            .split('\n')
            .slice(1)
            .map((line) => `     ${line}`),
        ]
      : [
          `${paint(STYLE[result.outcome], result.outcome === 'fail' ? 'FAILS' : 'CANNOT TELL')}  ${printable(result.name)}`,
          ...result.message.split('\n').map((line) => line && `    ${line}`),
          '',
        ],
  );
  const count = (wanted: Outcome): number => results.filter(({ outcome }) => outcome === wanted).length;
  const unmet = [
    count('fail') > 0 && `${count('fail')} failed`,
    count('cannot-tell') > 0 && `${count('cannot-tell')} cannot be told`,
  ];
  const sum = [`${count('pass')} of ${plural(results.length, 'expectation')} held`, ...unmet]
    .filter(Boolean)
    .join(', ');
  return [...lines, ...(lines.at(-1) === '' ? [] : ['']), `${sum}.`];
}
