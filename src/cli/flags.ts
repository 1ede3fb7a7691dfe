import type { InferredOptionTypes } from 'yargs';
import { CALL_STATUSES, TOOL_KINDS, VERDICTS } from '../model/call.js';
import { type CallFilter, EVIDENCE } from '../query/call-filter.js';
import { TapsError } from '../text/errors.js';
import { choiceFlag, durationFlag, nameFlag, objectFlag, textFlag, wholeNumberFlag } from './command.js';

export const DB_FLAG = { db: nameFlag('The database (default: TAPS_DB, else ~/.agent-taps/recordings.db)') };

export const JSON_FLAG = { json: { type: 'boolean', describe: 'Print one JSON object per line' } } as const;

/** The flag of the commands that serve a page. */
export const ANY_USER_FLAG = {
  'any-user': { type: 'boolean', describe: 'Also answer other users of this machine, if they have the address' },
} as const;

/**
 * The flags of the commands that only read. `runCommand` turns `--file` into a database, so they need not know of it.
 */
export const READ_FLAGS = {
  ...DB_FLAG,
  file: nameFlag('Read this file, in any format that taps import knows, in place of a database'),
};

/** The flags of the commands that can read many runs in place of one. */
export const ACROSS_FLAGS = {
  all: { type: 'boolean', describe: 'Every run' },
  since: nameFlag('The runs that were active since then: an age such as 7d, or a date and time'),
  runs: nameFlag('The runs whose name matches this glob'),
} as const;

export function isAcross({ all, since, runs }: InferredOptionTypes<typeof ACROSS_FLAGS>): boolean {
  return all === true || since !== undefined || runs !== undefined;
}

/** The flags of the commands that read one run. */
export const RUN_FLAGS = {
  ...READ_FLAGS,
  run: nameFlag('The run (default: TAPS_RUN, else the newest)'),
  session: nameFlag('Only this ACP session'),
};

/** The flags of the commands that make a run. */
export const NEW_RUN_FLAGS = {
  ...DB_FLAG,
  run: nameFlag('Add to this run (default: TAPS_RUN, else a new run)'),
};

export const CALL_FLAGS = {
  tool: nameFlag("The tool's name, or a glob"),
  server: nameFlag('Its server, by any of its names'),
  turn: wholeNumberFlag('The turn, counted from 1 within its session', 1),
  kind: choiceFlag('What its report says that it does', TOOL_KINDS),
  status: choiceFlag('How it ended', CALL_STATUSES),
  'exit-code': wholeNumberFlag('It is a command that exited so', 0),
  verdict: choiceFlag('How report and wire compare', VERDICTS),
  args: objectFlag('The arguments equal this JSON'),
  'args-include': objectFlag('The arguments include this JSON'),
  result: objectFlag('The result equals this JSON'),
  'result-include': objectFlag('The result includes this JSON'),
  error: objectFlag('The JSON-RPC error equals this JSON'),
  'error-include': objectFlag('The JSON-RPC error includes this JSON'),
  text: textFlag("The result's text equals this"),
  'text-include': textFlag("The result's text includes this"),
  'text-pattern': nameFlag("The result's text matches this regular expression"),
  told: textFlag('What a scripted model was told of the result equals this'),
  'told-include': textFlag('It includes this'),
  'min-duration': durationFlag('It took at least this long'),
  'max-duration': durationFlag('It took at most this long'),
  evidence: choiceFlag('What counts as proof of a call', EVIDENCE),
};

export function runNameOf(args: { run: string | undefined }): string | undefined {
  return args.run ?? (process.env.TAPS_RUN || undefined);
}

export function callFilterOf(
  args: InferredOptionTypes<typeof CALL_FLAGS> & { session: string | undefined },
): CallFilter {
  const { tool, server, session, turn, kind, status, verdict, result, evidence } = args;
  return {
    tool,
    server,
    session,
    turn,
    kind,
    status,
    exitCode: args['exit-code'],
    verdict,
    arguments: args.args,
    argumentsInclude: args['args-include'],
    result,
    resultInclude: args['result-include'],
    error: args.error,
    errorInclude: args['error-include'],
    text: patternOrText('text', args.text, args['text-pattern']),
    textInclude: args['text-include'],
    told: args.told,
    toldInclude: args['told-include'],
    minDurationMs: args['min-duration'],
    maxDurationMs: args['max-duration'],
    evidence,
  };
}

export function patternOrText(flag: string, text: string | undefined, pattern: string | undefined): CallFilter['text'] {
  if (pattern === undefined) return text;
  if (text !== undefined) throw new TapsError('USAGE', `--${flag} cannot be combined with --${flag}-pattern`);
  return { $pattern: pattern };
}
