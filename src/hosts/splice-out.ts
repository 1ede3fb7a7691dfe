import type { Edit } from '../text/json-walk.js';
import type { Source } from './config-file.js';
import type { Launch } from './entries.js';
import type { FoundTap } from './find-tap.js';
import {
  breakBefore,
  isBare,
  itemRanges,
  type LaunchNodes,
  locate,
  NO_ARGS,
  quote,
  Refusal,
  textOf,
} from './layout.js';
import type { List, Member, Node } from './syntax/tree.js';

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
  const bare = isBare(textOf(text, program.value)) && source.syntax.mayBeBare?.(word);
  const restored = { ...program.value, text: bare ? word : textOf(text, next) };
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
    // With no lead, the tail is the inside of a list that was empty before.
    { start: last, end: list.end - 1, text: lead === '' ? withoutCommas(tail) : commentsIn(tail) },
  ];
}

/** Undefined where a comment is in the way. */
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
  const [token, cut] = [textOf(text, node), word.slice(start, end)];
  const spelled = [quote(cut).slice(1, -1), cut].find((spelling) => token.split(spelling).length === 2);
  return { ...node, text: spelled ? token.replace(spelled, '') : quote(word.slice(0, start) + word.slice(end)) };
}

function withoutCommas(gap: string): string {
  return gap.replace(COMMENT_OR_COMMA, (match) => (match === ',' ? '' : match));
}

function commentsIn(gap: string): string {
  const kept = withoutCommas(gap);
  return /\S/.test(kept) ? kept : '';
}
