import { isDeepStrictEqual } from 'node:util';
import { isObject, type JsonObject } from '../../text/json.js';
import type { Edit } from '../../text/json-walk.js';
import type { Source } from '../config-file.js';
import { breakBefore, commentsIn, editedSource, quote, Refusal } from '../splice.js';
import { type Member, type Node, nodeAt, type Range, type Syntax } from '../syntax/tree.js';

/** Some members of one table give way to others. */
export interface Replacement {
  path: string[];
  removed: string[];
  added: JsonObject;
}

const UNSAFE = 'it is written in a way that cannot be edited safely (does a YAML anchor share it?)';

/** The first edit puts the new members in the place of an old one, and the others only cut. */
export function replacementEdits({ text, tree, syntax }: Source, { path, removed, added }: Replacement): Edit[] {
  const table = nodeAt(tree, path);
  const members = table?.kind === 'table' ? table.members : [];
  const leaving = members.filter(({ key }) => removed.includes(key));
  const first = leaving.find((member) => !isImpliedTable(member));
  if (!first) throw new Refusal(UNSAFE);

  const dottedStart = text.slice(first.start, first.name.start);
  const gap = `${first.inBraces ? ',' : ''}${breakBefore(text, first.start) ?? ' '}`;
  const spelled = Object.entries(added).map(([key, value]) => dottedStart + spellMember(key, value, syntax));
  const cuts = leaving.flatMap((member) =>
    member === first ? [] : rangesOf(text, member, members[members.indexOf(member) - 1]),
  );
  return [
    { start: first.start, end: endOf(text, first.value), text: spelled.join(gap) },
    ...cuts.sort((one, other) => one.start - other.start).map((range) => ({ ...range, text: '' })),
  ];
}

/** Parses the edited text anew, and refuses unless the replacement is all that has changed in its meaning. */
export function applyReplacement(source: Source, replacement: Replacement, edits: Edit[]): Source {
  const result = editedSource(source, edits, UNSAFE);
  // A clone drops the prototypes, in which the parsers differ.
  const [found, meant] = structuredClone([result.value, replacedIn(source.value, replacement)]);
  if (!isDeepStrictEqual(found, meant)) throw new Refusal(UNSAFE);
  return result;
}

/** Copies on its way down, since YAML aliases share their objects. */
export function replacedIn(value: unknown, { path: [first, ...path], removed, added }: Replacement): unknown {
  if (!isObject(value)) return value;
  if (first !== undefined) return { ...value, [first]: replacedIn(value[first], { path, removed, added }) };
  return { ...Object.fromEntries(Object.entries(value).filter(([key]) => !removed.includes(key))), ...added };
}

/** A TOML table that a header or a dotted key names. Its members may stand anywhere. */
function isImpliedTable({ name, value }: Member): boolean {
  return value.kind === 'table' && value.start === name.start;
}

/** A block of YAML reaches into the line after it. */
function endOf(text: string, { start, end }: Node): number {
  return start + text.slice(start, end).trimEnd().length;
}

/** The text that goes when a member goes. The comments around it stay. */
function rangesOf(text: string, member: Member, previous: Member | undefined): Range[] {
  const { start, name, value, inBraces } = member;
  if (value.kind === 'table' && isImpliedTable(member))
    return [...headerAround(text, name), ...value.members.flatMap((inner) => rangesOf(text, inner, undefined))];
  const end = endOf(text, value);
  if (!inBraces || !previous) return [{ start: withBreakBefore(text, start), end }];

  const gap = text.slice(previous.value.end, start);
  if (commentsIn(gap) === '') return [{ start: previous.value.end, end }];
  const comma = previous.value.end + gap.indexOf(',');
  return [
    { start: comma, end: comma + 1 },
    { start, end },
  ];
}

/** The TOML header that ends with this key, if one does. */
function headerAround(text: string, name: Range): Range[] {
  const closing = /^[ \t]*\]/.exec(text.slice(name.end));
  if (!closing) return [];
  const opening = text.indexOf('[', text.lastIndexOf('\n', name.start));
  return [{ start: withBreakBefore(text, opening), end: name.end + closing[0].length }];
}

function withBreakBefore(text: string, position: number): number {
  return Math.max(0, position - (breakBefore(text, position)?.length ?? 0));
}

function spellMember(key: string, value: unknown, syntax: Syntax): string {
  const isBare = syntax.name === 'TOML' ? /^[\w-]+$/.test(key) : /^[\w-]+$/.test(key) && syntax.mayBeBare?.(key);
  return `${isBare ? key : quote(key)}${syntax.name === 'TOML' ? ' = ' : ': '}${spellValue(value, syntax)}`;
}

function spellValue(value: unknown, syntax: Syntax): string {
  if (Array.isArray(value)) return `[${value.map((item) => spellValue(item, syntax)).join(', ')}]`;
  if (!isObject(value)) return typeof value === 'string' ? quote(value) : String(value);
  const members = Object.entries(value).map(([key, inner]) => spellMember(key, inner, syntax));
  return members.length === 0 ? '{}' : `{ ${members.join(', ')} }`;
}
