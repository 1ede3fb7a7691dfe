import { applyEdits, type Edit } from '../text/json-walk.js';
import { parseSource, type Source } from './config-file.js';
import type { Launch } from './entries.js';
import type { FoundTap } from './find-tap.js';
import { type List, type Member, memberOf, type Node, nodeAt, type Range, SyntaxProblem } from './syntax/tree.js';

/** Why an entry is left as it is. */
export class Refusal extends Error {}

/**
 * What stood in the place of `args` before a tap needed a list there: no key, or one of the spellings of null. The list
 * says which by the number of spaces after its `[`, with none before its `]`. So the original bytes can be had from the
 * file alone. If a host lays the file out anew, what comes back is an empty list, which means the same.
 */
const NO_ARGS = [undefined, 'null', '', '~'];

/** An entry's command line in the text. */
interface LaunchNodes {
  program: Member;
  args: Member | undefined;
  /** The member before `args`. */
  beforeArgs: Member | undefined;
}

function locate({ tree }: Source, { path, key }: Launch): LaunchNodes {
  const table = nodeAt(tree, path);
  const [program, args] = [memberOf(table, key), memberOf(table, 'args')];
  const isAlias = (node?: Node): boolean => node?.kind === 'scalar' && node.value === undefined;
  if (table?.kind !== 'table' || !program || isAlias(program.value) || isAlias(args?.value))
    throw new Refusal('its command line comes from a YAML alias: write it out');
  return { program, args, beforeArgs: args && table.members[table.members.indexOf(args) - 1] };
}

/** Each item with its dash, if it has one. */
function itemRanges({ items, dashes }: List): Range[] {
  return items.map(({ start, end }, index) => ({ start: dashes?.[index] ?? start, end }));
}

export function textInRange(text: string, { start, end }: Range): string {
  return text.slice(start, end);
}

function isBare(token: string): boolean {
  return !/^["']/.test(token);
}

/** A JSON string means the same in TOML and YAML, which also want the controls from DEL on escaped. */
export function quote(word: string): string {
  return JSON.stringify(word).replace(/[\x7f-\x9f]/g, (char) => `\\u00${char.charCodeAt(0).toString(16)}`);
}

/** A word as it stands between the quotes. */
export function escaped(word: string): string {
  return quote(word).slice(1, -1);
}

/** The line break and indentation before a position; undefined if something else stands there in its line. */
export function breakBefore(text: string, position: number): string | undefined {
  let start = position;
  while (text[start - 1] === ' ' || text[start - 1] === '\t') start--;
  const lineEnd =
    start === 0 ? (/\r?\n/.exec(text)?.[0] ?? '\n') : /\r?\n$|\r$/.exec(text.slice(Math.max(0, start - 2), start))?.[0];
  return lineEnd && lineEnd + text.slice(start, position);
}

/** The edits that put words before an entry's command line. Its program moves into `args` as it was spelled. */
export function spliceIn(source: Source, launch: Launch, prefix: string[]): Edit[] {
  const { text, syntax } = source;
  const { program, args } = locate(source, launch);
  if (program.value.kind === 'list') return [prepend(text, program.value, prefix.map(quote))];

  const [first = '', ...rest] = prefix;
  const original = textInRange(text, program.value);
  const bare = isBare(original);
  const tokens = [...rest.map(quote), bare && /[,[\]{}]/.test(original) ? quote(original) : original];
  const replaced = { ...program.value, text: bare && syntax.mayBeBare?.(first) ? first : quote(first) };
  if (args?.value.kind === 'list') return [replaced, prepend(text, args.value, tokens)];

  const stood = args && textInRange(text, args.value);
  const list = `[${' '.repeat(NO_ARGS.indexOf(stood) + 1)}${tokens.join(', ')}]`;
  if (!args) return [{ ...replaced, text: replaced.text + argsKeyAfter(source, program) + list }];
  return [replaced, { ...args.value, text: stood === '' ? ` ${list}` : list }];
}

/** Like `spliceIn`, for a `command` that holds a whole command line. */
export function spliceIntoLine(source: Source, launch: Launch, prefix: string): Edit[] {
  const start = locate(source, launch).program.value.start + 1;
  return [{ start, end: start, text: escaped(prefix) }];
}

/** Puts items at the start of a list, in the list's own layout. */
function prepend(text: string, list: List, tokens: string[]): Edit {
  const [first] = itemRanges(list);
  if (!first) return { start: list.start + 1, end: list.start + 1, text: tokens.join(', ') };
  const gap = breakBefore(text, first.start) ?? ' ';
  const items = tokens.map((token) => (list.dashes ? `- ${token}${gap}` : `${token},${gap}`));
  return { start: first.start, end: first.start, text: items.join('') };
}

/** The text of a new `args` key, spelled like the program's key, with its dotted start if it has one. */
function argsKeyAfter({ text, syntax }: Source, { start, name, value, inBraces }: Member): string {
  const mark = isBare(textInRange(text, name)) ? '' : text.charAt(name.start);
  const between = text.slice(name.end, value.start);
  const assignment = /^[ \t]*[:=][ \t]*$/.test(between) ? between : syntax.name === 'TOML' ? ' = ' : ': ';
  const gap = `${inBraces ? ',' : ''}${breakBefore(text, start) ?? ' '}`;
  return `${gap}${text.slice(start, name.start)}${mark}args${mark}${assignment}`;
}

const COMMENT_OR_COMMA = /\/\/[^\r\n]*|\/\*.*?\*\/|#[^\r\n]*|,/gs;

/** The edits that take a tap out of an entry's command line: the inverse of `spliceIn`, for any layout. */
export function spliceOut(source: Source, launch: Launch, { start, end, inWord }: FoundTap['place']): Edit[] {
  const { text } = source;
  const nodes = locate(source, launch);
  const { program, args } = nodes;
  const list = program.value.kind === 'list' ? program.value : args?.value;
  const words = [...(list === program.value ? [] : [program.value]), ...(list?.kind === 'list' ? list.items : [])];
  if (inWord !== undefined) return [cutFromWord(text, words[inWord], start, end)];

  const next = words[end];
  if (list?.kind !== 'list' || next?.kind !== 'scalar') throw new Refusal('no command follows its tap');
  if (list === program.value || !args) return removeItems(text, list, start, end);
  if (start > 0) return removeItems(text, list, start - 1, end - 1);

  const word = String(next.value);
  const bare = isBare(textInRange(text, program.value)) && source.syntax.mayBeBare?.(word);
  const restored = { ...program.value, text: bare ? word : textInRange(text, next) };
  return [restored, ...(end < list.items.length ? removeItems(text, list, 0, end) : empty(text, list, args, nodes))];
}

/** Each item goes with what parts it from the next, save for comments. */
function removeItems(text: string, list: List, from: number, to: number): Edit[] {
  const ranges = itemRanges(list);
  return ranges.slice(from, to).map(({ start, end }, index) => {
    const next = ranges[from + index + 1]?.start ?? end;
    return { start, end: next, text: commentsIn(text.slice(end, next)) };
  });
}

function empty(text: string, list: List, args: Member, { beforeArgs }: LaunchNodes): Edit[] {
  const ranges = itemRanges(list);
  const [first = list.start, last = list.end] = [ranges[0]?.start, ranges.at(-1)?.end];
  const removals = removeItems(text, list, 0, ranges.length);
  if (list.dashes) {
    const afterColon = text.indexOf(':', args.name.end) + 1;
    return [{ start: afterColon, end: first, text: ` []${commentsIn(text.slice(afterColon, first))}` }, ...removals];
  }

  const [lead, tail] = [text.slice(list.start + 1, first), text.slice(last, list.end - 1)];
  const marked = /^ +$/.test(lead) && lead.length <= NO_ARGS.length && tail === '';
  if (marked && removals.every((removal) => removal.text === '')) {
    const stood = NO_ARGS[lead.length - 1];
    if (stood !== undefined) return [{ start: list.start - (stood === '' ? 1 : 0), end: list.end, text: stood }];
    const removal = removeMember(text, args, beforeArgs);
    if (removal) return [removal];
  }
  return [
    { start: list.start + 1, end: first, text: commentsIn(lead) },
    ...removals,
    // If no space stands before the first item, the space after the last is the inside of a list that was empty before.
    { start: last, end: list.end - 1, text: lead === '' ? withoutCommas(tail) : commentsIn(tail) },
  ];
}

/** The edit that removes a member, or undefined where a comment is in the way. */
function removeMember(text: string, { start, value, inBraces }: Member, before: Member | undefined): Edit | undefined {
  if (before && /^\s*,\s*$/.test(text.slice(before.value.end, start)))
    return { start: before.value.end, end: value.end, text: '' };
  const gap = breakBefore(text, start);
  if (!gap || gap.length > start || (inBraces && text[value.end] !== ',')) return undefined;
  const end = value.end + (inBraces ? 1 : 0);
  // What followed in its line must not end up within a comment of the line before.
  return inBraces && !/[\r\n]/.test(text.charAt(end)) ? undefined : { start: start - gap.length, end, text: '' };
}

function cutFromWord(text: string, node: Node | undefined, start: number, end: number): Edit {
  if (node?.kind !== 'scalar') throw new Refusal('no command follows its tap');
  const word = String(node.value);
  const [token, cut] = [textInRange(text, node), word.slice(start, end)];
  const spelled = [escaped(cut), cut].find((spelling) => token.split(spelling).length === 2);
  return { ...node, text: spelled ? token.replace(spelled, '') : quote(word.slice(0, start) + word.slice(end)) };
}

function withoutCommas(gap: string): string {
  return gap.replace(COMMENT_OR_COMMA, (match) => (match === ',' ? '' : match));
}

export function commentsIn(gap: string): string {
  const kept = withoutCommas(gap);
  return /\S/.test(kept) ? kept : '';
}

/** Parses the edited text anew. Refuses with `reason` if the edits have broken it. */
export function editedSource({ syntax, text }: Source, edits: Edit[], reason: string): Source {
  try {
    return parseSource(syntax, applyEdits(text, edits));
  } catch (error) {
    throw error instanceof SyntaxProblem ? new Refusal(reason) : error;
  }
}
