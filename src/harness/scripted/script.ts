import * as z from 'zod/mini';
import {
  describeValue,
  isJson,
  isPlainObject,
  type KeyPath,
  NAME,
  OptionError,
  type Options,
  optionsSchema,
  type Shape,
  TEXT,
  validateOptions,
} from '../../query/options.js';
import { isObject } from '../../text/json.js';
import { plural } from '../../text/text.js';

const ARGUMENTS = z
  .custom<object>((value) => isPlainObject(value) && isJson(value), 'must be an object of JSON values')
  .check(z.meta({ type: 'object' }));

/** The keys of each kind of step. A step is of the kind whose name is among its keys. */
const KINDS = {
  call: { call: NAME, server: NAME, arguments: ARGUMENTS },
  shell: { shell: NAME },
  read: { read: NAME },
  write: { write: NAME, content: TEXT },
  edit: { edit: NAME, old: NAME, new: TEXT },
  delegate: { delegate: z.array(z.unknown(), 'must be a list of steps') },
  say: { say: NAME },
};
const OPTIONAL = ['server', 'arguments'];

type StepOf<Kind extends keyof typeof KINDS> = Required<Options<(typeof KINDS)[Kind]>>;

export type CallStep = Options<typeof KINDS.call, 'call'>;

/** A step for which the model calls a tool. */
export type Action =
  CallStep | StepOf<'shell'> | StepOf<'read'> | StepOf<'write'> | StepOf<'edit'> | { delegate: ModelScript };

export type ModelStep = Action | StepOf<'say'>;

/** What the model does, in order. A list within it is one response with parallel calls. */
export type ModelScript = readonly (ModelStep | readonly ModelStep[])[];

/** One turn of a script, or all that a subagent does. */
export interface ScriptedTurn {
  responses: { label: string; actions: Action[] }[];
  answer: string;
}

const LAST_WORDS = 'Done.';

const neededOf = (shape: Shape): string[] => Object.keys(shape).filter((key) => !OPTIONAL.includes(key));
const STEP = z.union(Object.values<Shape>(KINDS).map((shape) => optionsSchema(shape, neededOf(shape))));

/**
 * This is used only to write JSON Schemas. `validateScript` picks the kind first, so that it can name the key that is
 * wrong.
 */
export const SCRIPT = z
  .array(z.union([STEP, z.array(STEP)]))
  .check(z.minLength(1), z.describe('The steps of a scripted model, in place of a real one'));

export function validateScript(script: unknown, at: KeyPath = []): asserts script is ModelScript {
  if (!Array.isArray(script) || script.length === 0)
    throw refusal('a script must be a list with at least one step', at);
  for (const [index, entry] of script.entries()) {
    if (!Array.isArray(entry)) validateStep(entry, [...at, index]);
    else if (entry.length === 0) throw refusal('a list of parallel steps is empty', [...at, index]);
    else
      for (const [place, step] of entry.entries())
        if (validateStep(step, [...at, index, place]) === 'say')
          throw refusal('say ends a turn, so it cannot be one of parallel steps', [...at, index, place]);
  }
}

/** Checks one step of a script, and returns its kind. */
function validateStep(step: unknown, at: KeyPath): string {
  const [kind, shape] = Object.entries<Shape>(KINDS).find(([key]) => isObject(step) && key in step) ?? [];
  if (!kind || !shape)
    throw refusal(`a step needs one of ${Object.keys(KINDS).join(', ')}, not ${describeValue(step)}`, at);
  const { delegate } = validateOptions('model', step, shape, { needed: neededOf(shape), at });
  if (kind !== 'delegate') return kind;
  validateScript(delegate, [...at, kind]);
  if (turnsOf(delegate).length > 1) throw refusal('a subagent has one turn, so only its last step can be say', at);
  return kind;
}

function refusal(problem: string, at: KeyPath): OptionError {
  return new OptionError('model', problem, at);
}

/** Splits a script after each `say`. `within` starts the label of each step of a subagent. */
export function turnsOf(script: ModelScript, within = 'step '): ScriptedTurn[] {
  const turns: ScriptedTurn[] = [];
  let responses: ScriptedTurn['responses'] = [];
  for (const [index, entry] of script.entries()) {
    if ('say' in entry) {
      turns.push({ responses, answer: entry.say });
      responses = [];
    } else responses.push({ label: `${within}${index + 1}`, actions: [entry].flat() as Action[] });
  }
  return responses.length > 0 ? [...turns, { responses, answer: LAST_WORDS }] : turns;
}

/** A prompt with no steps would get no answer, and steps with no prompt would never be taken. */
export function requireTurnForEachPrompt(script: ModelScript, prompts: number): void {
  const { length } = turnsOf(script);
  if (length !== prompts)
    throw refusal(`the script has ${plural(length, 'turn')} for ${plural(prompts, 'prompt')}; each say ends one`, []);
}
