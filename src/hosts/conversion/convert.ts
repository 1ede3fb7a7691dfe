import { asObject, isObject, type JsonObject } from '../../text/json.js';
import { applyEdits, type Edit } from '../../text/json-walk.js';
import type { Source } from '../config-file.js';
import { valueAt } from '../entries.js';
import { escaped, textInRange } from '../splice.js';
import { nodeAt, type Range } from '../syntax/tree.js';
import { encodeNote, holeFor, NOTE_VARIABLE, type Note } from './note.js';
import { applyReplacement, type Replacement, replacementEdits } from './replace-members.js';

/** A text of the entry that lives on in a variable of its tap. */
export interface Carried {
  variable: string;
  /** What stands before the text in that variable. */
  prefix: string;
  /** The keys that lead to it in the entry. */
  path: string[];
  value: string;
  /** The text is on the tap's command line, and not in that variable. */
  isArgument?: boolean;
}

/** How an entry with no command becomes one that starts a tap. `added` lacks the variables. */
export interface Conversion extends Replacement {
  variablesKey: string;
  carried: Carried[];
  fixed: Record<string, string>;
  agent?: Note['agent'];
}

export function convert(source: Source, conversion: Conversion): Source {
  const { path, removed, variablesKey, carried, fixed, agent } = conversion;
  const table = asObject(valueAt(source.value, path));
  const fields = Object.fromEntries(Object.entries(table).filter(([key]) => removed.includes(key)));
  const note = encodeNote({
    fields: carried.reduce((rest, { path }) => withValueAt(rest, path, null), fields),
    layout: layoutOf(source, conversion),
    added: [...Object.keys(conversion.added), variablesKey],
    carried: carried.map(({ variable, prefix, path }) => [variable, prefix, path]),
    fixed,
    agent,
  });
  const variables = carried.flatMap(({ variable, prefix, value, isArgument }) =>
    isArgument ? [] : [[variable, prefix + value]],
  );
  const added = {
    ...conversion.added,
    [variablesKey]: { ...fixed, ...Object.fromEntries(variables), [NOTE_VARIABLE]: note },
  };
  const replacement = { path, removed, added };
  return applyReplacement(source, replacement, replacementEdits(source, replacement));
}

export function withValueAt(table: JsonObject, [key = '', ...path]: string[], value: unknown): JsonObject {
  const inner = table[key];
  return { ...table, [key]: path.length === 0 ? value : withValueAt(isObject(inner) ? inner : {}, path, value) };
}

/** The pieces of text that go. A distance counts from the end of the new members, or back from their start. */
function layoutOf(source: Source, conversion: Conversion): Note['layout'] {
  const edits = replacementEdits(source, conversion);
  const placeOf = ({ start }: Range): number =>
    edits.reduce((place, edit) => (edit.start < start ? place - (edit.end - edit.start) : place), start);
  const [origin = 0] = edits.map(placeOf);
  const holes = holesIn(source, conversion);
  return edits.map((piece) => {
    const within = holes.filter(({ start, end }) => start >= piece.start && end <= piece.end);
    const moved = within.map(({ start, end, text }) => ({ start: start - piece.start, end: end - piece.start, text }));
    return [placeOf(piece) - origin, applyEdits(textInRange(source.text, piece), moved)];
  });
}

/** A value with escapes of its own gets no hole, since its spelling could not be had from the variable. */
function holesIn({ text, tree }: Source, { path, carried }: Conversion): Edit[] {
  return carried.flatMap(({ path: inner, value }, index) => {
    const node = nodeAt(tree, [...path, ...inner]);
    const spelling = escaped(value);
    const offset = node && spelling !== '' ? textInRange(text, node).indexOf(spelling) : -1;
    if (!node || offset === -1) return [];
    return { start: node.start + offset, end: node.start + offset + spelling.length, text: holeFor(index) };
  });
}
