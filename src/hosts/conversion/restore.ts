import { isDeepStrictEqual } from 'node:util';
import { attempt } from '../../text/errors.js';
import { asObject, asString } from '../../text/json.js';
import { applyEdits } from '../../text/json-walk.js';
import type { Source } from '../config-file.js';
import { type Entry, valueAt, variablesOf } from '../entries.js';
import { findTap } from '../find-tap.js';
import { escaped, Refusal } from '../splice.js';
import { memberOf, nodeAt } from '../syntax/tree.js';
import { withValueAt } from './convert.js';
import { fillHoles, NOTE_VARIABLE, type Note, noteOf } from './note.js';
import { applyReplacement, type Replacement, replacedIn, replacementEdits } from './replace-members.js';

/** How a converted entry becomes what it was. */
export interface Restoration extends Replacement {
  layout: Note['layout'];
  original: Entry;
}

/** The note of an entry that `wrap` converted. An agent whose command someone has changed since is their own entry. */
export function conversionNoteOf(entry: Entry): Note | undefined {
  const note = noteOf(entry);
  const tap = note && findTap(entry.words ?? []);
  const isAsWritten = note?.agent ? isDeepStrictEqual(tap?.command, note.agent.command) : tap?.reachesUrl;
  return isAsWritten ? note : undefined;
}

/** How to restore an entry, if it was converted. This refuses where an edit that was made since would be lost. */
export function restorationOf(entry: Entry): Restoration | undefined {
  const note = conversionNoteOf(entry);
  if (!note || !entry.launch) return undefined;
  const url = findTap(entry.words ?? [])?.url;
  const { [NOTE_VARIABLE]: _note, ...variables } = {
    ...variablesOf(entry),
    ...(url ? { TAPS_URL: url } : {}),
  } as Record<string, unknown>;
  const edited = (name: string): Refusal =>
    new Refusal(`its variable ${name} was changed in a way that the original entry cannot hold: undo that first`);

  const values = note.carried.map(([variable, prefix]) => {
    const text = asString(variables[variable]);
    if (!text?.startsWith(prefix) && !note.agent) throw edited(variable);
    return text?.slice(prefix.length) ?? '';
  });
  let added = note.carried.reduce((rest, [, , path], index) => withValueAt(rest, path, values[index]), note.fields);
  const own = Object.entries(variables).filter(([name, value]) => note.fixed[name] !== value);
  const [gained] = own.find(([name]) => !note.carried.some(([variable]) => variable === name)) ?? [];
  if (gained && !note.agent) throw edited(gained);
  // A registry entry has variables too, so it takes whichever the user now has.
  if (note.agent && (own.length > 0 || note.carried.length > 0)) added = { ...added, env: Object.fromEntries(own) };

  const replacement = { path: entry.launch.path, removed: note.added, added };
  const within = replacement.path.slice(entry.path.length);
  const fields = asObject(replacedIn(entry.fields, { ...replacement, path: within }));
  const spellings = values.map(escaped);
  return {
    ...replacement,
    layout: note.layout.map(([distance, text]) => [distance, fillHoles(text, spellings)]),
    original: { ...entry, fields, launch: undefined, words: undefined },
  };
}

/** Gives back the original text or, if the entry has been laid out anew, its meaning. */
export function restore(source: Source, restoration: Restoration): Source {
  const exact = attempt(() => restoreLayout(source, restoration));
  return exact ?? applyReplacement(source, restoration, replacementEdits(source, restoration));
}

function restoreLayout(source: Source, restoration: Restoration): Source | undefined {
  const { path, removed, layout } = restoration;
  const table = nodeAt(source.tree, path);
  const [first, last] = [memberOf(table, removed[0] ?? ''), memberOf(table, removed.at(-1) ?? '')];
  if (!first || !last) return undefined;
  const edits = layout.map(([distance, text], index) => {
    const place = distance + (distance < 0 ? first.start : last.value.end);
    return index === 0 ? { start: first.start, end: last.value.end, text } : { start: place, end: place, text };
  });
  const result = applyReplacement(source, restoration, edits);

  // The old text fits only if converting it would give this very text. Otherwise a comment or a new layout would be lost.
  const added = Object.fromEntries(removed.map((key) => [key, valueAt(source.value, [...path, key])]));
  const again = replacementEdits(result, { path, removed: Object.keys(restoration.added), added });
  return applyEdits(result.text, again) === source.text ? result : undefined;
}
