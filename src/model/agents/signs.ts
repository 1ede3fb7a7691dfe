import { asObject, asString, isObject, stringifyJson } from '../../text/json.js';
import type { Report } from '../acp/reports.js';
import { asValues, membersOf } from '../arguments/values.js';
import { reportedText } from '../call.js';
import type { Role } from './profile.js';

// Signs of a call's outcome, wherever an agent has put them in its report.

const MAX_DEPTH = 4;
/** Matches the error flag in JSON within a text, which may be in a code fence, among other words, or cut short. */
const ERROR_FLAG = /"is_?error\\*" ?: ?true\b/gi;
const EXIT_CODE_KEY = /^(exit|return)_?(code|status)?$/i;
const TIME_LIMIT_KEY = /(?:time_?(?:out|limit)|yield_?time)_?(?:in_?)?(ms|milli\w*|s|sec\w*)?$/i;
/** A command may have begun a little before its report. */
const REPORTED_SHARE_OF_TIME = 0.9;
/** A few words may say what failed, as in `Validation failed: no such file`. A file's name is no such word. */
const OPENS_WITH_FAILURE =
  /^\W*(?:\w*error\b|fail(?:ure)?\b|invalid\b|(?:[a-z_]+ ){0,3}(?:failed|error:|not found|could not|cannot|unable to)(?![\w/-]|\.\w))/i;
const FAILED_EXIT = /(exit(ed with( non-zero)?)?|return)[ _]?(code|status)\W{0,6}[1-9]|\[exit [1-9]/i;

/** An agent may complete a failed call of its own tools, and give `success: false` in a result, as Cline does. */
export function deniesSuccess(rawOutput: unknown): boolean {
  return [rawOutput].flat().some((result) => asObject(result).success === false);
}

/** Whether the result that the report passes on has MCP's `isError`. */
export function hasErrorFlag(rawOutput: unknown): boolean {
  const output = asValues(rawOutput);
  const results = output ? [output, output.result, output.output].filter(isObject) : [];
  return results.some(({ isError, is_error }) => isError === true || is_error === true);
}

/** Looks for MCP's `isError` anywhere in a report. It may be part of some data, so it only ever clears an agent. */
export function mayCarryErrorFlag(report: Report): boolean {
  return countErrorFlags(report) > 0;
}

/** The fields of a report may repeat each other, so only the one with the most flags counts. */
export function countErrorFlags({ entry, metas }: Report): number {
  const fields = [entry.rawOutput, reportedText(entry), metas];
  return Math.max(...fields.map(countErrorFlagsIn));
}

export function countErrorFlagsIn(value: unknown): number {
  return stringifyJson(value ?? null).match(ERROR_FLAG)?.length ?? 0;
}

/** Whether the command has written to its terminal or its stdout. */
export function hasPrinted({ entry, metas, streamed }: Report): boolean {
  const isOutput = (key: string, value: unknown): boolean => key === 'stdout' && Boolean(value);
  return Boolean(streamed.output) || hasMember([entry.rawOutput, ...metas], isOutput);
}

/** The exit codes that the report's text gives. */
export function exitCodesInText({ entry }: Report): number[] {
  const text = `${reportedText(entry)} ${asString(entry.rawOutput)}`;
  return [...text.matchAll(/\bexit(?:ed with)? (?:code|status):? (\d+)/gi)].map(([, code]) => Number(code));
}

/** Whether the report gives an exit code other than 0 somewhere, which need not be that of its line, or another sign. */
export function tellsOfFailedCommand({ entry, metas }: Report): boolean {
  const { rawOutput } = entry;
  const isSign = (key: string, value: unknown): boolean =>
    isSignOfFailure(key, value) ||
    (/^(code|rc|status_?(code)?|state)$/i.test(key) && /^(-?[1-9]\d*|running|time[d_]*out)$/i.test(String(value)));
  return (
    exitCodesIn([rawOutput, ...metas]).some(Boolean) ||
    (typeof rawOutput !== 'string' && hasMember(rawOutput, isSign)) ||
    FAILED_EXIT.test(`${reportedText(entry)} ${stringifyJson(rawOutput ?? null)}`)
  );
}

/** Whether a signal or a time limit ended the command. An output that is only a text is what the command printed. */
export function tellsOfKill({ entry: { rawOutput }, streamed }: Report): boolean {
  const isSign = (key: string, value: unknown): boolean =>
    /^(exit|term)?_?signal_?(code|name)?$/i.test(key)
      ? /^(SIG\w+|KILL|TERM|INT|[1-9]\d?)$/i.test(String(value))
      : /^(killed|timed_?out|interrupted)$/i.test(key) && value === true;
  return Boolean(streamed.signal) || (typeof rawOutput !== 'string' && hasMember(rawOutput, isSign));
}

/** An agent that has a place for the exit code leaves it empty if the command was stopped, or still runs. */
export function hasNullExitCode({ entry: { rawOutput } }: Report): boolean {
  return (
    typeof rawOutput !== 'string' && hasMember(rawOutput, (key, value) => EXIT_CODE_KEY.test(key) && value === null)
  );
}

/** Whether a call took as long as the time limit in its input. An agent may then stop its command, and not say so. */
export function reachedTimeLimit({ entry, permissions }: Report): boolean {
  const tookMs = (entry.endedAt ?? entry.at) - (permissions.at(-1)?.endedAt ?? entry.at);
  const isReached = (key: string, value: unknown): boolean => {
    const [limit, name] = [Number(value), TIME_LIMIT_KEY.exec(key)];
    if (!name || !(limit > 0)) return false;
    // With no unit in its name, a limit is of milliseconds for some agents and of seconds for others.
    const isInMs = name[1] ? /^m/i.test(name[1]) : limit >= 1000;
    return tookMs >= limit * (isInMs ? 1 : 1000) * REPORTED_SHARE_OF_TIME;
  };
  return hasMember(entry.rawInput, isReached);
}

/** Whether the output looks like a failure's. That may also be some data, so it only ever adds a doubt. */
export function mayTellOfFailure(report: Report): boolean {
  const { entry, metas } = report;
  const text = reportedText(entry);
  return [text, entry.rawOutput].some(isFailure) || hasMember([entry.rawOutput, text, ...metas], isSignOfFailure);
}

/** Whether the output of a tool that we do not know may be its error. That of a read or a search is as a rule data. */
export function mayHaveFailedAsTool(report: Report, role: Role | undefined): boolean {
  if (role === undefined || role === 'write') return mayTellOfFailure(report);
  const text = reportedText(report.entry) || asString(report.entry.rawOutput) || '';
  return role !== 'shell' && !text.trim().includes('\n') && mayTellOfFailure(report);
}

function isFailure(text: unknown): boolean {
  return OPENS_WITH_FAILURE.test(asString(text) ?? '');
}

function isSignOfFailure(key: string, value: unknown): boolean {
  if (/^(ok|success|succeeded)$/i.test(key)) return value === false;
  if (/^(status|state|type|outcome)$/i.test(key)) return isFailure(value);
  return (
    /^(is_?)?err(ors?)?(_?(message|code))?$|^(failed|failure|exception|denied|rejected)$/i.test(key) &&
    [value].flat().some(Boolean)
  );
}

/** Every exit code in an output. With `skipsLists`, none that is of one among several results. */
export function exitCodesIn(output: unknown, skipsLists = false): number[] {
  const isCode = (key: string, value: unknown): boolean => EXIT_CODE_KEY.test(key) && /^-?\d+$/.test(String(value));
  // A bare `code`, or the `status` of Node's `spawnSync`, is an exit code only beside the streams of a process.
  const {
    status,
    rc = status,
    code = rc,
    stdout,
    stderr,
  } = { ...asObject(asObject(output).result), ...asObject(output) };
  // A `status` of 200 or more may be one of HTTP.
  const bare =
    Number.isInteger(code) && (code !== status || Number(code) < 200) && (stdout ?? stderr) !== undefined ? [code] : [];
  return [...findMembers(output, isCode, skipsLists), ...bare].map(Number);
}

type Test = (key: string, value: unknown) => boolean;

function hasMember(value: unknown, test: Test): boolean {
  return !findMembers(value, test, false).next().done;
}

/** The values of such members. What a command printed is not searched. */
function* findMembers(value: unknown, test: Test, skipsLists: boolean, depth = MAX_DEPTH): Generator<unknown> {
  if (skipsLists && Array.isArray(value) && value.length > 1) return;
  for (const [key, member] of membersOf(value)) {
    const isPrinted = typeof member === 'string' && /out/i.test(key);
    if (test(key, member)) yield member;
    else if (depth > 0 && !isPrinted) yield* findMembers(member, test, skipsLists, depth - 1);
  }
}
