// Reads the replacements of an edit whose tool may apply them loosely. They can raise a doubt, but never accuse.
import { asString, type JsonObject } from '../../text/json.js';
import { type Replacement, replacementsIn, usesRegExp } from './edit-input.js';
import { replacementsInPatch } from './input-patches.js';

/** What an input's patches, its list of replacements, or its `search` and `replace` do to this file. */
export function looseReplacementsOf(input: JsonObject | string, path: string, isOnlyFile: boolean): Replacement[] {
  if (typeof input === 'string') return replacementsInPatch(input, path, isOnlyFile);
  if (usesRegExp(input)) return [];
  const [before, after] = [asString(input.search), asString(input.replace)];
  // A replacement with such signs may refer to what a pattern matched.
  const isPlain = before !== undefined && after !== undefined && !/[\\$]/.test(after);
  if (isPlain && isOnlyFile) return [{ before, after }];
  return Object.values(input).flatMap((value) => {
    if (typeof value === 'string') return replacementsInPatch(value, path, isOnlyFile);
    const listed = Array.isArray(value) && isOnlyFile ? value.map(replacementsIn) : [];
    // An item of another form may change the file in any way.
    return listed.every((found) => found.length > 0) ? listed.flat() : [];
  });
}
