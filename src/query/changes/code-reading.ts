// A reading of source code that keeps what no formatter changes: names, strings, blocks, and the brackets that count.

import { CLOSER, endsValue, OPENER, signsThatCount } from './code-brackets.js';
import { type CodeToken, type Language, tokenize } from './code-tokens.js';
import { squeezed } from './readings.js';

const BLOCK_HEAD = /^(async|class|def|elif|else|except|finally|for|if|try|while|with)$/;
const END_OF_COMMENT = '¶';
const END_OF_BLOCK = '«';
const STRAY_INDENT = '»';
const END_OF_WORD = '·';
const SAME_LINE = '→';
/** A line for the preprocessor of C, with those that a backslash joins to it. */
const DIRECTIVE = /^[ \t]*#(?:.*\\\r?\n)*.*/gm;
/** The statement that a semicolon ends is taken to have at most this many tokens. */
const MAX_STATEMENT = 200;

/** What each token is read as. */
type Marks = Map<CodeToken, string>;

export function readCode(text: string, language: Language): string {
  const tokens = tokenize(language.name === 'c' ? text.replace(DIRECTIVE, withSpacesThatCount) : text, language);
  const code = tokens.filter(({ kind }) => kind !== 'comment');
  const read: Marks = new Map(code.map((token, at) => [token, readToken(token, code, at, language)]));
  for (const sign of signsThatCount(code, language)) read.set(sign, sign.text);
  for (const [at, token] of code.entries())
    if (mustStayOnLine(token, code[at - 1], language)) read.set(token, SAME_LINE + read.get(token));
  markBlocks(code, read);
  // Formatters split and join strings.
  return tokens
    .map((token) => read.get(token) ?? squeezed(token.text) + END_OF_COMMENT)
    .join('')
    .replaceAll(`${END_OF_WORD}''`, '');
}

/** The end of its line ends a directive, and a space after its name makes a macro take no arguments. */
function withSpacesThatCount(directive: string): string {
  return `${directive.replace(/\bdefine\s+\w+(?=\()/, `$&${SAME_LINE}`)}\n${END_OF_COMMENT}`;
}

/** Whether a token goes on with a statement that a line break before it would end. */
function mustStayOnLine(token: CodeToken, before: CodeToken | undefined, { name }: Language): boolean {
  if (token.startsLine || !['script', 'go', 'python'].includes(name)) return false;
  if (/^(return|yield)$/.test(before?.text ?? '')) return !/^[;)}]$/.test(token.text);
  const mayBeginStatement =
    name === 'python' ? token.kind === 'word' && endsValue(token) : /^(\+\+|--)$/.test(token.text);
  return mayBeginStatement && endsValue(before);
}

/** Whether formatters add and drop this semicolon: where a line break does as well, and after a jump in Rust. */
function isIdleSemicolon(code: CodeToken[], at: number, { name }: Language): boolean {
  const next = code[at + 1]?.text ?? '';
  if (name === 'script') return !endsValue(code[at - 1]) || !/^([[+-]$|[`/])/.test(next) || code[at + 3]?.text === ':';
  if (name !== 'rust' || next !== '}') return name === 'go' || name === 'python';
  const before = code.slice(Math.max(0, at - MAX_STATEMENT), at);
  const start = before.findLastIndex(({ text }) => text === ';' || text === 'fn');
  return before.slice(start + 1).some(({ text }) => /^(return|break|continue)$/.test(text));
}

function readToken({ kind, text }: CodeToken, code: CodeToken[], at: number, language: Language): string {
  const { name } = language;
  const textAt = (offset: number): string => code[at + offset]?.text ?? '';
  const isKeyAt = (offset: number): boolean =>
    name === 'script' &&
    code[at + offset]?.kind !== 'sign' &&
    /^[:?(<]$/.test(textAt(offset + 1)) &&
    !/^([?+=]|===?|case)$/.test(textAt(offset - 1));
  // Formatters change the case of a number, and the quotes of a key.
  if (kind === 'word') return (/^\d/.test(text) ? text.toLowerCase() : text) + END_OF_WORD;
  // In these languages, single quotes make a character.
  if (kind === 'string' && text.startsWith("'") && ['c', 'go', 'rust'].includes(name)) return text;
  // In backticks, a backslash of Go escapes nothing.
  if (kind === 'string' && name === 'go' && /^`[^\n\\]*\\.*$/.test(text)) return text;
  if (kind === 'string') return isKeyAt(0) ? contentOf(text) + END_OF_WORD : `'${contentOf(text)}${END_OF_WORD}'`;
  if (text === ';') return isIdleSemicolon(code, at, language) ? '' : text;
  if (text !== ',') return squeezed(text);
  // They also add a comma to a list's end, turn those of a type into semicolons, and those of Rust's arms into braces.
  return name === 'rust' || /^([)\]}>=]|$)/.test(textAt(1)) || isKeyAt(1) ? '' : text;
}

/** Formatters indent a string of several lines, and format the code within a template. */
function contentOf(string: string): string {
  if (string.startsWith('/')) return string;
  if (/\n|"""|'''/.test(string)) return squeezed(string);
  const isTemplate = /^(`|r?fr?['"])/i.test(string);
  const content = string
    .replace(/\\[xu][\da-f]+/gi, (escaped) => escaped.toLowerCase())
    .replace(/^\w*['"`]|['"`]$|\\/g, '');
  const readField = (field: string): string => `‹${field.replace(/[^{}]+/g, squeezed)}›`;
  // The quotes within a template may be those of its code, as another template in it ends it too early.
  return isTemplate ? content.replace(/['"]/g, '').replace(/\{(?:[^{}]|\{[^{}]*\})*\}/g, readField) : content;
}

/** Marks each statement with the indented blocks that end before it, and one that is indented where none begins. */
function markBlocks(code: CodeToken[], read: Marks): void {
  const heads: number[] = [];
  let [depth, outermost, last] = [0, code[0]?.indent ?? 0, code[0]?.indent ?? 0];
  for (const [at, token] of code.entries()) {
    const { indent, text } = token;
    if (depth === 0 && indent !== undefined) {
      const ended = heads.splice(heads.findLastIndex((head) => head < indent) + 1);
      // These lines may begin within a block.
      const count = ended.length + Number(indent < outermost);
      const isStray = indent > last && code[at - 1]?.text !== ':';
      [outermost, last] = [Math.min(outermost, indent), indent];
      read.set(token, END_OF_BLOCK.repeat(count) + (isStray ? STRAY_INDENT : '') + read.get(token));
      if (BLOCK_HEAD.test(text)) heads.push(indent);
    }
    if (OPENER.test(text)) depth++;
    if (CLOSER.test(text)) depth = Math.max(0, depth - 1);
  }
}
