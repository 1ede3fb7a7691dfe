// Reads the replacements of an edit whose tool may apply them loosely. They can raise a doubt, but never accuse.
import { asString } from '../../text/json.js';
import { editInputOf, mayReferToMatch, type Replacement, replacementsIn, usesRegExp } from './edit-input.js';
import { replacementsInPatch } from './input-patches.js';

/** What an input's patches, its list of replacements, or its `search` and `replace` do to this file. */
export function looseReplacementsIn(rawInput: unknown, path: string, isOnlyFile: boolean): Replacement[] {
  if (typeof rawInput === 'string') return replacementsInPatch(rawInput, path, isOnlyFile);
  const input = Array.isArray(rawInput) ? { edits: rawInput } : editInputOf(rawInput);
  if ([input, ...Object.values(input)].flat().some(usesRegExp)) return [];
  const [before, after] = [asString(input.search), asString(input.replace)];
  const isPlain = before !== undefined && after !== undefined && !mayReferToMatch(after);
  if (isPlain && isOnlyFile) return [{ before, after }];
  return Object.values(input).flatMap((value) => {
    if (typeof value === 'string') return replacementsInPatch(value, path, isOnlyFile);
    const listed = isOnlyFile ? [value].flat().map(replacementsIn) : [];
    // An item of another form may change the file in any way.
    return listed.every((found) => found.length > 0) ? listed.flat() : [];
  });
}
