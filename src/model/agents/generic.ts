import { asArray, asNumber, asObject, asString, isObject, type JsonObject } from '../../text/json.js';
import type { Report } from '../acp/reports.js';
import { asValues } from '../arguments/values.js';
import { reportedText } from '../call.js';
import type { Profile, ReportedCommand, ReportedOutput } from './profile.js';
import { exitCodesIn } from './signs.js';

const NOTE_ON_CUT =
  /truncated|too large|full output|showing (the )?(lines|first|last)|(line|character|byte)s? (omitted|hidden|skipped)/i;
const FOLDER_KEY = /^(cwd|cd|(work(ing)?_?)?dir(ectory)?(_?path)?)$/i;

/** An agent that we do not know. Only fields that can mean one thing are read; every other profile starts from this. */
export const GENERIC: Profile = {
  recognises: () => true,
  toolOf: () => undefined,
  builtIns: {},
  commandOf,
  exitCodeOf,
  mayCompleteFailure: runsInBackground,
  outputOf,
  wasBlocked: () => false,
  closesRefusedCallAs: () => undefined,
  isFromSubagent: () => undefined,
  otherTokenTotalOf,
};

/** The agent closes a call in the background when its command or subagent has begun, not when that ends. */
export function runsInBackground({ entry }: Pick<Report, 'entry'>): boolean {
  const isAskedFor = Object.entries(asObject(entry.rawInput)).some(
    ([key, value]) => value === true && /background|^async$/i.test(key),
  );
  return isAskedFor || asObject(entry.rawOutput).status === 'background';
}

/** Reads a command's output from the final content of its report, where some agents put it. */
export function contentAsOutput(report: Report): ReportedOutput | undefined {
  const text = report.entry.status === 'completed' || report.entry.status === 'failed' ? finalText(report) : undefined;
  return text === undefined ? undefined : outputFrom(text);
}

export function outputFrom(text: string, truncated: unknown = false): ReportedOutput {
  return { text, isWhole: truncated !== true && !NOTE_ON_CUT.test(text) };
}

function commandOf({ entry, permissions }: Report): ReportedCommand | undefined {
  const outer = asValues(entry.rawInput) ?? {};
  const input = asValues(outer.arguments ?? outer.args ?? outer.input) ?? outer;
  const lines = asArray(input.commands).map((one) => (isObject(one) ? lineOf(one) : one));
  const several = lines.length > 0 && lines.every((line) => typeof line === 'string') ? lines.join('\n') : undefined;
  const line =
    lineOf(input) ?? lineOf(outer) ?? several ?? permissions.findLast(({ command }) => command !== null)?.command;
  return line ? { line, source: 'typed', folder: folderIn(input) } : undefined;
}

export function folderIn(input: JsonObject): string | undefined {
  return asString(Object.entries(input).find(([key]) => FOLDER_KEY.test(key))?.[1]);
}

function lineOf({
  command,
  argv,
  cmd = argv,
  args,
  arguments: rest = args,
}: JsonObject): string | string[] | undefined {
  if (typeof command === 'string' && typeof rest === 'string') return `${command} ${rest}`;
  const words = [command ?? cmd, Array.isArray(rest) ? rest : []].flat();
  if (words.length === 0 || !words.every((word) => typeof word === 'string')) return undefined;
  return words.length === 1 ? words[0] : words;
}

function exitCodeOf({ entry, streamed }: Report): number | undefined {
  // If the output has the exit codes of several commands, none of them is the code of the whole line.
  const [given] = exitCodesIn(entry.rawOutput, true);
  return streamed.exitCode ?? (exitCodesIn(entry.rawOutput).every((code) => code === given) ? given : undefined);
}

function outputOf(report: Report): ReportedOutput | undefined {
  const { stdout, stderr, output, truncated, metadata } = asObject(report.entry.rawOutput);
  const streams = [stdout, stderr].filter((stream) => typeof stream === 'string');
  const text = streams.length > 0 ? streams.filter(Boolean).join('\n') : asString(output);
  if (text !== undefined) return outputFrom(text, truncated ?? asObject(metadata).truncated);
  if (report.streamed.output !== undefined)
    return outputFrom(report.streamed.output, report.endFrame === null ? true : undefined);
  const shown = finalText(report);
  return shown === undefined ? undefined : { text: shown, isWhole: false };
}

/** Content from before the call's end is as a rule its description. */
function finalText({ entry, contentFrame, endFrame }: Report): string | undefined {
  return endFrame !== null && contentFrame >= endFrame ? (reportedText(entry) ?? '') : undefined;
}

/** Claude, Codex and Gemini CLI all list a turn's tokens by model in this form. */
function otherTokenTotalOf({ quota }: JsonObject): number {
  return asArray(asObject(quota).model_usage).reduce<number>((sum, model) => {
    const { totalTokens, input_tokens, output_tokens } = asObject(asObject(model).token_count);
    return sum + (asNumber(totalTokens) ?? (asNumber(input_tokens) ?? 0) + (asNumber(output_tokens) ?? 0));
  }, 0);
}
