import type { Edit } from '../text/json-walk.js';
import type { Source } from './config-file.js';
import type { Launch } from './entries.js';
import { breakBefore, isBare, itemRanges, locate, NO_ARGS, quote, textOf } from './layout.js';
import type { List, Member } from './syntax/tree.js';

/** The edits that put words before an entry's command line. Its program moves into `args` as it was spelled. */
export function spliceIn(source: Source, launch: Launch, prefix: string[]): Edit[] {
  const { text, syntax } = source;
  const { program, args } = locate(source, launch);
  if (program.value.kind === 'list') return [prepend(text, program.value, prefix.map(quote))];

  const [first = '', ...rest] = prefix;
  const original = textOf(text, program.value);
  const bare = isBare(original);
  const tokens = [...rest.map(quote), bare && /[,[\]{}]/.test(original) ? quote(original) : original];
  const replaced = { ...program.value, text: bare && syntax.mayBeBare?.(first) ? first : quote(first) };
  if (args?.value.kind === 'list') return [replaced, prepend(text, args.value, tokens)];

  const stood = args && textOf(text, args.value);
  const list = `[${' '.repeat(NO_ARGS.indexOf(stood) + 1)}${tokens.join(', ')}]`;
  if (!args) return [{ ...replaced, text: replaced.text + argsKeyAfter(source, program) + list }];
  return [replaced, { ...args.value, text: stood === '' ? ` ${list}` : list }];
}

/** The same for a `command` that holds a whole command line. */
export function spliceIntoLine(source: Source, launch: Launch, prefix: string): Edit[] {
  const start = locate(source, launch).program.value.start + 1;
  return [{ start, end: start, text: quote(prefix).slice(1, -1) }];
}

/** In the list's own layout. */
function prepend(text: string, list: List, tokens: string[]): Edit {
  const [first] = itemRanges(list);
  if (!first) return { start: list.start + 1, end: list.start + 1, text: tokens.join(', ') };
  const gap = breakBefore(text, first.start) ?? ' ';
  const items = tokens.map((token) => (list.dashes ? `- ${token}${gap}` : `${token},${gap}`));
  return { start: first.start, end: first.start, text: items.join('') };
}

/** Spelled like the program's key, with its dotted start if it has one. */
function argsKeyAfter({ text, syntax }: Source, { start, name, value, inBraces }: Member): string {
  const mark = isBare(textOf(text, name)) ? '' : text.charAt(name.start);
  const between = text.slice(name.end, value.start);
  const assignment = /^[ \t]*[:=][ \t]*$/.test(between) ? between : syntax.name === 'TOML' ? ' = ' : ': ';
  const gap = `${inBraces ? ',' : ''}${breakBefore(text, start) ?? ' '}`;
  return `${gap}${text.slice(start, name.start)}${mark}args${mark}${assignment}`;
}
