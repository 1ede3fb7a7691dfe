// A reading of source code that keeps what no formatter changes: names, strings, blocks, and the brackets that count.

import type { CodeToken } from './code-tokens.js';
import { squeezed } from './readings.js';

/** Operators, from those that bind least to those that bind most. */
const OPERATORS = ['? if', '|| ?? or', '&& and', 'not', '== != === !== <= >= < >', '+ -', '* / %', '!', '** . ?. ['];
const BINDING = new Map(OPERATORS.flatMap((signs, level) => signs.split(' ').map((sign) => [sign, level])));
/** A bracket after one of these words begins no call. */
const KEYWORDS = new Set(
  `and as assert async await case default del elif else except extends for from if import in is keyof lambda match not
  of or raise return sizeof switch throw typeof void while with yield`.split(/\s+/),
);
const BLOCK_HEAD = /^(async|class|def|elif|else|except|finally|for|if|try|while|with)$/;
const [OPENER, CLOSER] = [/^[([{]$/, /^[)\]}]$/];
const END_OF_COMMENT = '¶';
const END_OF_BLOCK = '«';
const END_OF_WORD = '·';

/** What each token is read as. */
type Marks = Map<CodeToken, string>;

interface Bracket {
  start: number;
  /** How much the weakest operator directly within it binds. */
  weakest: number;
}

export function readCode(tokens: CodeToken[]): string {
  const code = tokens.filter(({ kind }) => kind !== 'comment');
  const read: Marks = new Map(code.map((token, at) => [token, readToken(token, code[at + 1], code[at + 2])]));
  markBrackets(code, read);
  markBlocks(code, read);
  // Formatters split and join strings. The brackets at the end may close on a line that is not among these.
  return tokens
    .map((token) => read.get(token) ?? squeezed(token.text) + END_OF_COMMENT)
    .join('')
    .replaceAll(`${END_OF_WORD}''`, '')
    .replace(/(?<!\))\)+$/, '');
}

function readToken({ kind, text }: CodeToken, next: CodeToken | undefined, third: CodeToken | undefined): string {
  // Formatters change the case of a number, and the quotes of a key.
  if (kind === 'word') return (/^\d/.test(text) ? text.toLowerCase() : text) + END_OF_WORD;
  const isKey = (token: CodeToken | undefined): boolean => /^[:?(<]/.test(token?.text ?? '');
  if (kind === 'string') return isKey(next) ? contentOf(text) + END_OF_WORD : `'${contentOf(text)}${END_OF_WORD}'`;
  // They also add a comma to a list's end, and turn those of a type into semicolons.
  if (text === ',') return /^[)\]}>=]/.test(next?.text ?? ')') || isKey(third) || !third ? '' : text;
  return squeezed(text);
}

/** Formatters indent a string of several lines, and format the code within a template. */
function contentOf(string: string): string {
  if (/\n|"""|'''/.test(string)) return squeezed(string);
  const isTemplate = /^(`|r?fr?['"])/i.test(string);
  const content = string.replace(/\\[xu][\da-f]+/gi, (escaped) => escaped.toLowerCase()).replace(/^\w+|['"`\\]/g, '');
  return isTemplate ? content.replace(/\{.*\}/, (code) => `‹${squeezed(code)}›`) : content;
}

/** Keeps the brackets of a call, and those without which an operator would take other operands. */
function markBrackets(code: CodeToken[], read: Marks): void {
  const open: Bracket[] = [];
  const close = ({ start, weakest }: Bracket, end: number): void => {
    const [before, opener, closer, after] = [code[start - 1], code[start], code[end], code[end + 1]];
    const isCall = endsValue(before) && !(end === start + 1 && mayLackBrackets(code, start));
    const groups = [before, after].some((one) => one?.text !== 'if' && (BINDING.get(one?.text ?? '') ?? 0) > weakest);
    // A formatter wraps JSX in brackets, and its text may have any sign.
    if (opener?.text !== '(' || !(isCall || (groups && code[start + 1]?.text !== '<'))) return;
    read.set(opener, '(');
    if (closer) read.set(closer, ')');
  };
  for (const [at, { text }] of code.entries()) {
    const inner = open.at(-1);
    const isOperator = endsValue(code[at - 1]) || text === 'not';
    if (inner && isOperator) inner.weakest = Math.min(inner.weakest, BINDING.get(text) ?? OPERATORS.length);
    if (OPENER.test(text)) open.push({ start: at, weakest: OPERATORS.length });
    if (CLOSER.test(text)) for (const bracket of open.splice(-1)) close(bracket, at);
  }
  // These lines may end within a bracket.
  for (const bracket of open) close(bracket, code.length);
}

function endsValue(token: CodeToken | undefined): boolean {
  return token?.kind === 'sign' ? /[)\]]/.test(token.text) : token !== undefined && !KEYWORDS.has(token.text);
}

/** Formatters add and drop the empty brackets of a class, a decorator and a `new`. */
function mayLackBrackets(code: CodeToken[], at: number): boolean {
  let name = at - 1;
  while (code[name - 1]?.text === '.') name -= 2;
  return ['class', '@', 'new'].includes(code[name - 1]?.text ?? '');
}

/** Marks each statement with the indented blocks that end before it. */
function markBlocks(code: CodeToken[], read: Marks): void {
  const heads: number[] = [];
  let [depth, outermost] = [0, code[0]?.indent ?? 0];
  for (const token of code) {
    const { indent, text } = token;
    if (depth === 0 && indent !== undefined) {
      const ended = heads.splice(heads.findLastIndex((head) => head < indent) + 1);
      // These lines may begin within a block.
      const count = ended.length + Number(indent < outermost);
      outermost = Math.min(outermost, indent);
      read.set(token, END_OF_BLOCK.repeat(count) + read.get(token));
      if (BLOCK_HEAD.test(text)) heads.push(indent);
    }
    if (OPENER.test(text)) depth++;
    if (CLOSER.test(text)) depth = Math.max(0, depth - 1);
  }
}
