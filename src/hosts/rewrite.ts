import { isDeepStrictEqual } from 'node:util';
import type { Edit } from '../text/json-walk.js';
import type { Source } from './config-file.js';
import { replacedIn } from './conversion/replace-members.js';
import { type Launch, wordsAt } from './entries.js';
import { findTap, withoutTap } from './find-tap.js';
import { editedSource, Refusal, spliceIn, spliceIntoLine, spliceOut } from './splice.js';

export interface Insertion {
  launch: Launch;
  /** The words of a tap, up to its `--`. */
  prefix: string[];
  /** The tap's words go into the text of a `command` that holds a whole command line. */
  inLine?: boolean;
}

interface Step {
  launch: Launch;
  edits: Edit[];
  /** The command line that they are meant to give. */
  words: string[];
}

const UNSAFE = 'an edit would change more than its command line (does a YAML anchor share it?)';

/** Refuses unless taking the taps out again gives back the very same text. */
export function putTapsIn(source: Source, insertions: Insertion[]): Source {
  const steps = insertions.map(({ launch, prefix, inLine }): Step => {
    const [program = '', ...args] = wordsAt(source.value, launch) ?? [];
    if (!inLine) return { launch, edits: spliceIn(source, launch, prefix), words: [...prefix, program, ...args] };
    const line = `${prefix.join(' ')} `;
    return { launch, edits: spliceIntoLine(source, launch, line), words: [line + program, ...args] };
  });
  const result = apply(source, steps);
  const launches = insertions.map(({ launch }) => launch);
  if (takeTapsOut(result, launches).text === source.text) return result;
  throw new Refusal('its layout could not be given back byte for byte');
}

/** Takes out every tap, also where one stands before another. */
export function takeTapsOut(source: Source, launches: Launch[]): Source {
  const steps = launches.flatMap((launch): Step[] => {
    const words = wordsAt(source.value, launch) ?? [];
    const tap = findTap(words);
    if (!tap) return [];
    const remaining = withoutTap(words, tap);
    if (tap.command.length === 0 || remaining[0] === '') throw new Refusal('it is not clear where its tap ends');
    return [{ launch, edits: spliceOut(source, launch, tap.place), words: remaining }];
  });
  return steps.length === 0 ? source : takeTapsOut(apply(source, steps), launches);
}

/** Parses the edited text anew, and refuses unless these command lines are as meant and all else is as it was. */
function apply(source: Source, steps: Step[]): Source {
  if (steps.length === 0) return source;
  const edits = steps.flatMap((step) => step.edits);
  const result = editedSource(source, edits, 'it is written in a way that cannot be edited safely');
  const allElse = ({ value }: Source): unknown => steps.reduce((rest, { launch }) => without(rest, launch), value);
  const asMeant = steps.every(({ launch, words }) => isDeepStrictEqual(wordsAt(result.value, launch), words));
  if (!asMeant || !isDeepStrictEqual(allElse(result), allElse(source))) throw new Refusal(UNSAFE);
  return result;
}

function without(value: unknown, { path, key }: Launch): unknown {
  return replacedIn(value, { path, removed: [key, 'args'], added: {} });
}
