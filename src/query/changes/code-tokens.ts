// Splits source code into comments, strings, words and signs. It must do with any stretch of lines, so it parses nothing.

import { type FileType, typeOf } from './file-types.js';

export interface CodeToken {
  kind: 'comment' | 'string' | 'word' | 'sign';
  text: string;
  startsLine: boolean;
  /** How far its line is indented, if it is the first of its line and the language gives that a meaning. */
  indent: number | undefined;
}

export interface Language {
  name: FileType;
  comment: string;
  string: string;
}

const SLASH_COMMENT = /(?<![:\\])\/\/.*|\/\*[\s\S]*?(?:\*\/|$)/.source;
/** An escaped quote begins no string. Otherwise each one on a line with no closing quote would be read to its end. */
const [DOUBLE, SINGLE] = [/(?<!\\)"(?:\\.|[^"\\\n])*"/.source, /(?<!\\)'(?:\\.|[^'\\\n])*'/.source];
/** A RegExp counts as a string. */
const REGEXP = /\/(?<=(?:[(,=:!&|?[]|=>|return)\s*\/)(?:\\.|\[(?:\\.|[^\]\\\n]){0,200}\]|[^/\\\n[]){1,500}\//.source;
const LIKE_SCRIPT = { comment: SLASH_COMMENT, string: `(?<!\\w)(?:${DOUBLE}|${SINGLE})|${REGEXP}|\`[^\`]*\`` };
const LIKE_C = { comment: SLASH_COMMENT, string: `${DOUBLE}|'\\\\?.'|\`[^\`]*\`` };
/** The formatters of other languages change more. Those of Ruby drop the brackets of any call. */
const LANGUAGES: Language[] = [
  { name: 'script', ...LIKE_SCRIPT },
  { name: 'json', ...LIKE_SCRIPT },
  { name: 'c', ...LIKE_C },
  { name: 'go', ...LIKE_C },
  { name: 'rust', ...LIKE_C },
  {
    name: 'python',
    comment: '#.*',
    string: `[bfruBFRU]{0,2}(?:"""[\\s\\S]*?"""|'''[\\s\\S]*?'''|${DOUBLE}|${SINGLE})`,
  },
];
const SIGN = /[=!]==?|[<>]=|[-=]>|&&|\|\||\?[?.]|\*\*|\+\+|--|<<|>>+|::|\.\.\.|[^\s\\]/.source;
/** A formatter writes this where it breaks a line of JSX at a space. */
const SPACE_OF_JSX = /\{(?:" "|' ')\}/g;
/** These lines of Python begin within a docstring: its first quotes end a line, and follow nothing that takes a string. */
const BEGINS_IN_DOCSTRING = /^(?=([\s\S]*?"""))\1(?<!(?:[:=(,]|#.*|\breturn)\s*[bfr]*""")[ \t\r]*(?:\n|$)/;
const KINDS = ['comment', 'string', 'word', 'sign'] as const;

export function languageOf(path: string): Language | undefined {
  return LANGUAGES.find(({ name }) => name === typeOf(path));
}

export function tokenize(code: string, { name, comment, string }: Language): CodeToken[] {
  const pattern = new RegExp(
    `(?:((?<=^|(?<!\\\\\\r?)\\n)[ \\t]*)|)(?:(${comment})|(${string})|([\\w$]+)|(${SIGN}))`,
    'g',
  );
  const whole = name === 'python' && BEGINS_IN_DOCSTRING.test(code) ? `"""${code}` : code;
  return Array.from(whole.normalize('NFC').replace(SPACE_OF_JSX, ' ').matchAll(pattern), ([, spaces, ...groups]) => {
    const at = groups.findIndex((group) => group !== undefined);
    const indent = name === 'python' ? spaces?.replaceAll('\t', '        ').length : undefined;
    return { kind: KINDS[at] ?? 'sign', text: groups[at] ?? '', startsLine: spaces !== undefined, indent };
  });
}
