import { canonicalJson } from '../../../text/json.js';
import { parseIfPossible } from '../../../text/json-walk.js';

/**
 * A number with its sign and decimals, an operator, or a word with the signs that end it, as in `C++` or `A-`. Signs of
 * currencies and of percent, pictures, and letters of scripts that use no spaces stand alone.
 */
const TOKEN =
  /(?:(?<![\p{L}\p{N}])-)?\d+(?:[.,]\d+)*|(?<=[\p{L}\p{N}] )(?:[<>≤≥≠]=?(?= ?\d| \p{L})|(?:\+|&&|\|\|)(?= [\p{L}\p{N}]))|[!+*/-]=|(?<=\d ?)[%‰]|[\p{Lo}\p{Sc}\p{Emoji_Presentation}✓✔✗✘☐☑]|[\p{Ll}\p{Lu}\p{Lt}\p{Lm}]+(?:(?:\+\+?|#|--|(?<=(?<![\p{L}\p{N}-])\p{L})-)(?![\p{L}\p{N}+#=>-]))?/gu;
const SIGN_BEFORE_CURRENCY = /(?<![\p{L}\p{N}])-(\p{Sc})(?=\d)/gu;
const HTML_ENTITY = /&(lt|gt|amp|quot|apos|#39|#x27);/g;
const CHARACTERS: Record<string, string> = { lt: '<', gt: '>' };
const UNICODE_ESCAPE = /\\+u([\da-f]{4})/gi;
const MARKDOWN_ESCAPE = /\\+(?=[+#-])/g;
const CHECKBOX = /(?<=[-*+.] )\\?\[([ x])\\?\]/gi;
/** Matches what follows the escape character in a colour, a move of the cursor, a title or a link. */
const ESCAPE_SEQUENCE = /^(?:\[[\d;:?]*[a-z]|\]\P{Cc}*|\(B)/iu;
const PYTHON_NULL = /(?<=': )None\b/g;

/** A text's tokens between spaces, so that only whole tokens match: `9.00` is no part of `19.00`. */
export function spacedTokensOf(text: string): string {
  return spacedTokensAsWritten(withSortedKeys(text));
}

/** The same tokens, except that the keys of JSON keep their order. */
export function spacedTokensAsWritten(text: string): string {
  return ` ${[...tokensAsWritten(text), ''].join(' ')}`;
}

/** The spaced tokens of a text that was cut, perhaps within its last word or just after a sign in it. */
export function withOpenEnd(spacedTokens: string): string {
  return spacedTokens.trimEnd().replace(/(?<=\p{L})[+#-]{1,2}$/u, '');
}

/** A text's spaced tokens, with 0 in place of each number. */
export function wordsWithoutNumbers(text: string): string {
  return spacedTokensOf(text).replace(/ -?\d\S*/g, ' 0');
}

/** The words and numbers of a result, whatever its layout, its colours, its escapes and its trailing zeros. */
export function tokensIn(text: string): string[] {
  return tokensAsWritten(withSortedKeys(text));
}

function withSortedKeys(text: string): string {
  const json = /^\s*[[{]/.test(text) ? parseIfPossible(text) : undefined;
  return json === undefined ? text : canonicalJson(json);
}

function tokensAsWritten(text: string): string[] {
  const unescaped = text.replace(UNICODE_ESCAPE, (_escape, code: string) =>
    String.fromCharCode(Number.parseInt(code, 16)),
  );
  const plain = withoutColours(unescaped)
    .replace(CHECKBOX, (_box, mark: string) => (mark === ' ' ? '☐' : '☑'))
    .replace(/\\+[nrt]/g, '\n')
    .replace(MARKDOWN_ESCAPE, '')
    .replace(HTML_ENTITY, (_entity, name: string) => CHARACTERS[name] ?? ' ')
    .replace(PYTHON_NULL, 'null');
  const tokens = plain.replaceAll('−', '-').replace(SIGN_BEFORE_CURRENCY, '$1-').toLowerCase().match(TOKEN) ?? [];
  return tokens.map((token) => token.replace(/^(-?\d+)\.0+$|^(-?\d+\.\d*[1-9])0+$/, '$1$2'));
}

/** The model also runs in the browser, which has no `stripVTControlCharacters`. */
export function withoutColours(text: string): string {
  const [start = '', ...rest] = text.split('\u001b');
  return start + rest.map((part) => part.replace(ESCAPE_SEQUENCE, '')).join('');
}
