import { LONGEST_TIMER_MS } from '../../os/patience.js';
import { badOptions, NAME, type Rule, TEXT, validateOptions } from '../../query/options.js';
import { TAP_RULES } from '../../query/tap-process.js';
import { excerptJson, isObject } from '../../text/json.js';
import type { MockFunction, MockTool, TaskServerOptions } from './types.js';

export const TASK_TOOLS = { list: 'list_tasks', complete: 'complete_task', fail: 'fail_task' } as const;

export const MILLISECONDS: Rule = [
  (value) => typeof value === 'number' && value >= 0 && value <= LONGEST_TIMER_MS,
  `a number of milliseconds from 0 to ${LONGEST_TIMER_MS}`,
];

const RULES: Record<keyof TaskServerOptions, Rule> = {
  tasks: [Array.isArray, 'an array'],
  tools: [isObject, 'an object of functions by name'],
  host: NAME,
  port: [
    (value) => Number.isInteger(value) && Number(value) >= 0 && Number(value) < 65_536,
    'a number from 0 to 65535',
  ],
  ...TAP_RULES,
};

const TOOL_RULES: Record<keyof MockTool, Rule> = {
  run: [(value) => typeof value === 'function', 'a function'],
  description: TEXT,
  inputSchema: [isObject, 'a JSON Schema or a Zod object'],
};

export function validateServerOptions(options: unknown): void {
  validateOptions('task server options', options, RULES);
}

/** A tool in its long form, checked. */
export function readTool(name: string, given: MockFunction | MockTool): MockTool {
  const what = `tool ${excerptJson(name)}`;
  if (!/^[\w.-]{1,128}$/.test(name)) throw badOptions(what, 'a name has 1 to 128 letters, digits and _ . -');
  if (Object.values<string>(TASK_TOOLS).includes(name)) throw badOptions(what, 'the task list uses that name');
  if (typeof given === 'function') return { run: given };
  if (!isObject(given) || given.run === undefined)
    throw badOptions(what, 'it must be a function, or have one as `run`');
  validateOptions(what, given, TOOL_RULES);
  return given;
}
