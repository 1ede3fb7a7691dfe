import { type Document, isCollection, isNode, isScalar, type Pair, type Scalar, visit, type YAMLError } from 'yaml';
import { excerpt } from '../text/text.js';

export interface Slip {
  offset: number;
  problem: string;
}

const STARTS_COMMENT = /^(\/\/|\/\*.*\*\/)/s;
const ENDS_IN_COMMENT = /^\S+\s+(\/\/(\s|$)|\/\*(\s|.*\*\/$))/s;
/** A key and its value in one word. The two slashes are those of a URL. */
const JOINED_PAIR = /^[\w$-]+(:(?!\/\/)[^ ]|：)/;
const CURLY_QUOTES = /^[“”„‘’].*[“”‘’]$/s;

/**
 * Finds what is valid YAML, but not what its writer meant. Each would become a key or a text that nothing has, and so
 * make a `never` hold. Quotes say that it is meant.
 */
export function findSlip(document: Document, text: string): Slip | undefined {
  let slip: Slip | undefined;
  visit(document, {
    Pair(_, pair, path) {
      const parent = path.at(-1);
      slip = slipInKey(pair, isCollection(parent) && parent.flow === true) ?? slipInValue(pair, text);
      return slip && visit.BREAK;
    },
    Scalar(_, scalar) {
      if (scalar.tag === '!') slip = slipAt(scalar, 'loses the ! before it, which YAML takes for a tag');
      return slip && visit.BREAK;
    },
  });
  return slip;
}

/** The parser's own words do not name what pasting leaves behind. */
export function explainFault({ pos: [offset], message }: YAMLError, text: string): Slip {
  const [line = ''] = text.slice(offset).split('\n', 1);
  if (line.startsWith('```')) return { offset, problem: 'this is the fence of a Markdown block; remove it' };
  const hint = line.includes('\u00a0') ? ' (the line has a no-break space, which YAML takes for a letter)' : '';
  return { offset, problem: excerpt(message, 300) + hint };
}

function slipInKey({ key, value }: Pair, inFlow: boolean): Slip | undefined {
  if (isCollection(key))
    return { offset: key.range?.[0] ?? 0, problem: 'a key must be a text, and this is a list or map' };
  if (!isScalar(key)) return undefined;
  const word = plainText(key);
  if (STARTS_COMMENT.test(word)) return slipAt(key, 'is no comment in YAML, where comments start with #');
  if (inFlow && value === null)
    return slipAt(
      key,
      `is read as a key with no value; ${/[:：]/.test(word) ? 'put a space after the colon' : 'write KEY: VALUE'}`,
    );
  if (word !== word.trim()) return slipAt(key, 'has a space that YAML takes for a letter, such as a no-break space');
  return curlyQuotesIn(key);
}

function slipInValue({ key, value }: Pair, text: string): Slip | undefined {
  if (!isScalar(value)) return undefined;
  const word = plainText(value);
  if (ENDS_IN_COMMENT.test(word)) return slipAt(value, 'is read as one text: comments in YAML start with #');
  const isBelowKey = isNode(key) && text.slice(key.range?.[1], value.range?.[0]).includes('\n');
  if (isBelowKey && JOINED_PAIR.test(word)) return slipAt(value, 'is read as one text; put a space after the colon');
  // A tool's name is held against those of the run, which can say which one was meant.
  return isScalar(key) && key.value === 'tool' ? undefined : curlyQuotesIn(value);
}

function curlyQuotesIn(scalar: Scalar): Slip | undefined {
  return CURLY_QUOTES.test(plainText(scalar))
    ? slipAt(scalar, 'has curly quotes, which are read as part of it')
    : undefined;
}

/** The text of an unquoted scalar. What is quoted, or is no text, gives an empty string. */
function plainText({ type, value }: Scalar): string {
  return type === 'PLAIN' && typeof value === 'string' ? value : '';
}

function slipAt({ range, source = '', type }: Scalar, problem: string): Slip {
  const advice = type === 'PLAIN' ? '. If it is meant as a text, put it in straight quotes' : '';
  return { offset: range?.[0] ?? 0, problem: `"${excerpt(source, 60)}" ${problem}${advice}` };
}
