import type { Call } from '../../model/call.js';
import type { Finding } from '../../query/check/findings.js';
import type { CallExpectation } from '../../query/expect/expectation.js';
import { expectationOfCall } from '../../query/snapshot.js';
import { indentJson } from '../../text/indent-json.js';
import { stringifyJson } from '../../text/json.js';
import { commandLine, printable, printableLines, tapsCommand } from '../../text/text.js';
import type { Fact } from '../api.js';

/** An exported file has no database. */
type RunAddress = { db: string | null; run: string };

/** The assertion that `taps snapshot` would write for a call, in each form that it can take. */
export function assertionsOf(call: Call, findings: Finding[], address: RunAddress): Fact[] {
  const expectation = expectationOfCall(call);
  // A phantom must not pass on the agent's word.
  if (call.verdict === 'phantom' || findings.some(({ rule }) => rule === 'phantom-edit')) delete expectation.evidence;
  const json = stringifyJson(expectation);
  const entry = Object.entries(expectation).map(([key, value]) => `${key}: ${printable(stringifyJson(value))}`);
  const piped = `printf %s ${commandLine([`{"expect":[${json}]}`])} | ${tapsCommand(['expect', '-'], address)}`;
  return [
    ['Shell', withFlags(expectation, address) ?? piped],
    ['JavaScript', `run.assert(${printableLines(withBigints(indentJson(json, Number.POSITIVE_INFINITY)))});`],
    ['YAML', `- ${entry.join('\n  ')}`],
  ];
}

/** The expectation as a command with flags, or undefined if a flag cannot say it, as for a text with a line break. */
function withFlags(expectation: CallExpectation, address: RunAddress): string | undefined {
  const { arguments: args, result, ...plain } = expectation;
  const isWord = (value: unknown): boolean => typeof value === 'string' && printable(value) === value;
  if (!Object.values(plain).every(isWord)) return undefined;
  return tapsCommand(['expect'], {
    ...address,
    ...(plain as Record<string, string>),
    args: args && stringifyJson(args),
    result: result && stringifyJson(result),
  });
}

/** JavaScript would round a long integer. In JSON that is laid out, only a number can end a line with digits. */
function withBigints(json: string): string {
  return json.replace(/(?<= -?)\d{16,}(?=,?\n)/g, (digits) =>
    Number.isSafeInteger(Number(digits)) ? digits : `${digits}n`,
  );
}
