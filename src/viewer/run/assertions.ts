import type { Call } from '../../model/call.js';
import type { CallExpectation } from '../../query/expect/expectation.js';
import { expectationOfCall } from '../../query/snapshot.js';
import { indentJson } from '../../text/indent-json.js';
import { stringifyJson } from '../../text/json.js';
import { commandLine, printable, printableLines } from '../../text/text.js';
import type { Fact } from '../api.js';

/** The assertion that `taps snapshot` would write for a call, in each form that it can take. */
export function assertionsOf(call: Call): Fact[] {
  const expectation = expectationOfCall(call);
  // A phantom must not pass on the agent's word.
  if (call.verdict === 'phantom') delete expectation.evidence;
  const json = stringifyJson(expectation);
  const entry = Object.entries(expectation).map(([key, value]) => `${key}: ${printable(stringifyJson(value))}`);
  return [
    ['Shell', withFlags(expectation) ?? `printf %s ${commandLine([`{"expect":[${json}]}`])} | taps expect -`],
    ['JavaScript', `run.assert(${printableLines(indentJson(json, Number.POSITIVE_INFINITY))});`],
    ['YAML', `- ${entry.join('\n  ')}`],
  ];
}

/** Undefined if a flag cannot say it, as for a text with a line break. */
function withFlags(expectation: CallExpectation): string | undefined {
  const { arguments: args, resultInclude, ...plain } = expectation;
  const isWord = (value: unknown): boolean =>
    typeof value === 'string' && printable(value) === value && !value.startsWith('-');
  if (!Object.values(plain).every(isWord)) return undefined;
  const flags = {
    ...plain,
    args: args && stringifyJson(args),
    'result-include': resultInclude && stringifyJson(resultInclude),
  };
  return commandLine([
    'taps',
    'expect',
    ...Object.entries(flags).flatMap(([flag, value]) => (value ? [`--${flag}`, String(value)] : [])),
  ]);
}
