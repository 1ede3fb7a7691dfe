import * as z from 'zod/mini';
import { LONGEST_TIMER_MS } from '../../os/waits.js';
import { FUNCTION, NAME, OBJECT, OptionError, TEXT, validateOptions } from '../../query/options.js';
import { TAP_OPTIONS } from '../../query/tap-process.js';
import { excerptJson, isObject } from '../../text/json.js';
import type { MockFunction, MockTool } from './types.js';

export const TASK_TOOLS = { list: 'list_tasks', complete: 'complete_task', fail: 'fail_task' } as const;

export const MILLISECONDS = z
  .number(`must be a number of milliseconds from 0 to ${LONGEST_TIMER_MS}`)
  .check(z.gte(0), z.lte(LONGEST_TIMER_MS));

export const SERVER_OPTIONS = {
  tasks: z.array(z.unknown(), 'must be an array'),
  tools: OBJECT,
  host: NAME,
  port: z.int('must be a number from 0 to 65535').check(z.gte(0), z.lte(65_535)),
  ...TAP_OPTIONS,
};

/** A tool in its long form, checked. */
export function readTool(name: string, given: MockFunction | MockTool): MockTool {
  const what = `tool ${excerptJson(name)}`;
  if (!/^[\w.-]{1,128}$/.test(name)) throw new OptionError(what, 'a name has 1 to 128 letters, digits and _ . -');
  if (Object.values<string>(TASK_TOOLS).includes(name)) throw new OptionError(what, 'the task list uses that name');
  if (typeof given === 'function') return { run: given };
  if (!isObject(given) || given.run === undefined)
    throw new OptionError(what, 'it must be a function, or have one as `run`');
  validateOptions(what, given, { run: FUNCTION, description: TEXT, inputSchema: OBJECT });
  return given;
}
