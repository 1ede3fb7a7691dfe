import type { InferredOptionTypes } from 'yargs';
import { CALL_STATUSES } from '../model/call.js';
import type { CallFilter } from '../query/expectation.js';
import { choiceFlag, nameFlag, objectFlag, textFlag, wholeNumberFlag } from './command.js';

export const DB_FLAG = { db: nameFlag('db', 'The database (default: TAPS_DB, else ~/.agent-taps/recordings.db)') };

export const JSON_FLAG = { json: { type: 'boolean', describe: 'Print one JSON object per line' } } as const;

/** For commands that read one run. */
export const RUN_FLAGS = {
  ...DB_FLAG,
  run: nameFlag('run', 'The run (default: TAPS_RUN, else the newest)'),
  session: nameFlag('session', 'Only this ACP session'),
};

/** For commands that make one. */
export const NEW_RUN_FLAGS = {
  ...DB_FLAG,
  run: nameFlag('run', 'Add to this run (default: TAPS_RUN, else a new run)'),
};

export const CALL_FLAGS = {
  tool: nameFlag('tool', "The tool's name"),
  server: nameFlag('server', 'Its server, by any of its names'),
  turn: wholeNumberFlag('turn', 'The turn, counted from 1 within its session', 1),
  status: choiceFlag('status', 'How it ended', CALL_STATUSES),
  args: objectFlag('args', 'The arguments equal this JSON'),
  'args-include': objectFlag('args-include', 'The arguments include this JSON'),
  result: objectFlag('result', 'The result equals this JSON'),
  'result-include': objectFlag('result-include', 'The result includes this JSON'),
  text: textFlag('text', "The result's text equals this"),
  'text-include': textFlag('text-include', "The result's text includes this"),
};

export function runNameOf(args: { run: string | undefined }): string | undefined {
  return args.run ?? (process.env.TAPS_RUN || undefined);
}

export function callFilterOf(args: InferredOptionTypes<typeof CALL_FLAGS & typeof RUN_FLAGS>): CallFilter {
  const { tool, server, session, turn, status, result, text } = args;
  return {
    tool,
    server,
    session,
    turn,
    status,
    arguments: args.args,
    argumentsInclude: args['args-include'],
    result,
    resultInclude: args['result-include'],
    text,
    textInclude: args['text-include'],
  };
}
