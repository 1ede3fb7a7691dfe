import {
  type CallToolResult,
  fromJsonSchema,
  type StandardSchemaWithJSON,
  type ToolAnnotations,
} from '@modelcontextprotocol/server';
import { z } from 'zod';
import { FUNCTION, OBJECT, OptionError, TEXT, validateOptions } from '../../query/options.js';
import { messageOf } from '../../text/errors.js';
import { asObject, excerptJson, isObject, type JsonObject } from '../../text/json.js';
import { resultOf, ServedMock } from './mock.js';
import type { TaskList } from './task-list.js';
import type { MockFunction, MockTool } from './types.js';

export interface ServedTool {
  name: string;
  description?: string;
  inputSchema: StandardSchemaWithJSON;
  annotations?: ToolAnnotations;
  answer(args: JsonObject, signal: AbortSignal): CallToolResult | Promise<CallToolResult>;
}

export const TASK_TOOLS = { list: 'list_tasks', complete: 'complete_task', fail: 'fail_task' } as const;

export const INSTRUCTIONS = `Call ${TASK_TOOLS.list}, and do each open task with the other tools. Then call ${TASK_TOOLS.complete} for it, or ${TASK_TOOLS.fail} if it cannot be done.`;

export function taskTools(tasks: TaskList): ServedTool[] {
  // Models often send the id "1" as a number.
  const id = z
    .preprocess((value) => (typeof value === 'number' ? String(value) : value), z.string())
    .describe(`As ${TASK_TOOLS.list} gives it.`);
  return [
    {
      name: TASK_TOOLS.list,
      description: 'List your tasks, each with its id, description and status: open, completed or failed.',
      inputSchema: z.object({}),
      annotations: { readOnlyHint: true },
      answer: () => resultOf({ tasks: tasks.all() }),
    },
    {
      name: TASK_TOOLS.complete,
      description: 'Mark a task as completed, once you have done all of it.',
      inputSchema: z.object({ id, result: z.string().optional().describe('What you did or found.') }),
      answer: (args: { id: string; result?: string }) => resultOf(tasks.complete(args.id, args.result)),
    },
    {
      name: TASK_TOOLS.fail,
      description: 'Give up a task that you cannot do. This is final.',
      inputSchema: z.object({ id, reason: z.string().optional().describe('Why it cannot be done.') }),
      answer: (args: { id: string; reason?: string }) => resultOf(tasks.fail(args.id, args.reason)),
    },
  ];
}

/** A tool of the caller's, in its long or its short form, with the mock that answers it. */
export function mockTool(name: string, given: MockFunction | MockTool): { served: ServedTool; mock: ServedMock } {
  const what = `tool ${excerptJson(name)}`;
  if (!/^[\w.-]{1,128}$/.test(name)) throw new OptionError(what, 'a name has 1 to 128 letters, digits and _ . -');
  if (Object.values<string>(TASK_TOOLS).includes(name)) throw new OptionError(what, 'the task list uses that name');
  const tool = typeof given === 'function' ? { run: given } : given;
  if (!isObject(tool) || tool.run === undefined)
    throw new OptionError(what, 'it must be a function, or have one as `run`');
  validateOptions(what, tool, { run: FUNCTION, description: TEXT, inputSchema: OBJECT });
  const { description, inputSchema }: MockTool = tool;
  const mock = new ServedMock(tool);
  try {
    return { served: { name, description, inputSchema: schemaOf(inputSchema), answer: mock.answer.bind(mock) }, mock };
  } catch (error) {
    throw new OptionError(what, `its inputSchema cannot be used: ${messageOf(error)}`);
  }
}

/** Tried out now, since a schema that the SDK cannot list would fail the agent's `tools/list` and tell the test nothing. */
function schemaOf(
  given: object = { type: 'object', properties: {}, additionalProperties: true },
): StandardSchemaWithJSON {
  const schema = '~standard' in given ? (given as StandardSchemaWithJSON) : fromJsonSchema(asObject(given));
  const { jsonSchema } = schema['~standard'];
  if (!jsonSchema) throw new Error('it does not convert to JSON Schema, as those of Zod 4.2 and later do');
  if (jsonSchema.input({ target: 'draft-2020-12' }).type !== 'object') throw new Error('its type must be "object"');
  return schema;
}
