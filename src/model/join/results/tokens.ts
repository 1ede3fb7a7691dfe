import { canonicalJson } from '../../../text/json.js';
import { parseIfPossible } from '../../../text/json-walk.js';

/**
 * A number with its sign and decimals, a comparison, or a word. Signs of currencies, pictures, and letters
 * of scripts that use no spaces stand alone.
 */
const TOKEN =
  /(?:(?<![\p{L}\p{N}])-)?\d+(?:[.,]\d+)*|(?<=[\p{L}\p{N}] )[<>≤≥≠]=?(?= ?\d| \p{L})|[\p{Lo}\p{Sc}\p{Emoji_Presentation}✓✔✗✘]|[\p{Ll}\p{Lu}\p{Lt}\p{Lm}]+/gu;
const SIGN_BEFORE_CURRENCY = /(?<![\p{L}\p{N}])-(\p{Sc})(?=\d)/gu;
const HTML_ENTITY = /&(lt|gt|amp|quot|apos|#39|#x27);/g;
const CHARACTERS: Record<string, string> = { lt: '<', gt: '>' };
const PYTHON_NULL = /(?<=': )None\b/g;

/** A text's tokens between spaces, so that only whole tokens match: `9.00` is no part of `19.00`. */
export function spacedTokensOf(text: string): string {
  return ` ${[...tokensIn(text), ''].join(' ')}`;
}

/** The words and numbers of a result, whatever its layout, its escapes and its trailing zeros. */
export function tokensIn(text: string): string[] {
  const json = /^\s*[[{]/.test(text) ? parseIfPossible(text) : undefined;
  const plain = (json === undefined ? text : canonicalJson(json))
    .replace(/\\+[nrt]/g, '\n')
    .replace(HTML_ENTITY, (_entity, name: string) => CHARACTERS[name] ?? ' ')
    .replace(PYTHON_NULL, 'null');
  const tokens = plain.replaceAll('−', '-').replace(SIGN_BEFORE_CURRENCY, '$1-').toLowerCase().match(TOKEN) ?? [];
  return tokens.map((token) => token.replace(/^(-?\d+)\.0+$|^(-?\d+\.\d*[1-9])0+$/, '$1$2'));
}
