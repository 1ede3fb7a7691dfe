// Splits source code into comments, strings, words and signs. It must do with any stretch of lines, so it parses nothing.

export interface CodeToken {
  kind: 'comment' | 'string' | 'word' | 'sign';
  text: string;
  /** How far its line is indented, if it is the first of its line and the language gives that a meaning. */
  indent: number | undefined;
}

const SLASH_COMMENT = /(?<![:\\])\/\/.*|\/\*[\s\S]*?(?:\*\/|$)/.source;
const [DOUBLE, SINGLE] = [/"(?:\\.|[^"\\\n])*"/.source, /'(?:\\.|[^'\\\n])*'/.source];
/** The formatters of other languages change more. Those of Ruby drop the brackets of any call. */
const LANGUAGES = [
  { name: /\.([cm]?[jt]sx?|jsonc?)$/, comment: SLASH_COMMENT, string: `(?<!\\w)(?:${DOUBLE}|${SINGLE})|\`[^\`]*\`` },
  { name: /\.([ch](pp)?|cc|cs|go|rs|java)$/, comment: SLASH_COMMENT, string: `${DOUBLE}|'\\\\?.'|\`[^\`]*\`` },
  {
    name: /\.py$/,
    comment: '#.*',
    string: `[bfruBFRU]{0,2}(?:"""[\\s\\S]*?"""|'''[\\s\\S]*?'''|${DOUBLE}|${SINGLE})`,
    hasIndentedBlocks: true,
  },
];
const SIGN = /[=!]==?|[<>]=|[-=]>|&&|\|\||\?[?.]|\*\*|[^\s\\]/.source;
/** A formatter writes this where it breaks a line of JSX at a space. */
const SPACE_OF_JSX = /\{(?:" "|' ')\}/g;
const KINDS = ['comment', 'string', 'word', 'sign'] as const;

/** Undefined for a file of any other language. */
export function tokenizerOf(path: string): ((code: string) => CodeToken[]) | undefined {
  const language = LANGUAGES.find(({ name }) => name.test(path));
  if (!language) return undefined;
  const { comment, string, hasIndentedBlocks } = language;
  const pattern = new RegExp(
    `(?:((?<=^|(?<!\\\\\\r?)\\n)[ \\t]*)|)(?:(${comment})|(${string})|([\\w$]+)|(${SIGN}))`,
    'g',
  );
  return (code) =>
    Array.from(code.normalize('NFC').replace(SPACE_OF_JSX, ' ').matchAll(pattern), ([, spaces, ...groups]) => {
      const at = groups.findIndex((group) => group !== undefined);
      const indent = hasIndentedBlocks ? spaces?.replaceAll('\t', '        ').length : undefined;
      return { kind: KINDS[at] ?? 'sign', text: groups[at] ?? '', indent };
    });
}
