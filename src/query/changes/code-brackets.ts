// Finds the brackets of source code that no formatter adds or drops.

import type { CodeToken, Language } from './code-tokens.js';

/** Operators, from those that bind least to those that bind most. A `!` stands for each one that has a single operand. */
const OPERATORS = [
  '= ? if',
  '|| ?? or',
  '&& and',
  'not',
  '== != === !== <= >= < > in instanceof as',
  '|',
  '^',
  '&',
  '<< >> >>>',
  '+ -',
  '* / %',
  '!',
  '**',
  '. ?. -> [ ( ++ --',
];
const BINDING = new Map(OPERATORS.flatMap((signs, level) => signs.split(' ').map((sign) => [sign, level])));
const levelOf = (sign: string): number => BINDING.get(sign) ?? OPERATORS.length;
const PREFIX = /^([-+!~*&]|await|typeof)$/;
/** These also belong to statements, such as `for … in`, where a formatter wraps any operand. */
const ALSO_OF_STATEMENT = ['=', 'if', 'in', 'as'];
/** A bracket after one of these words begins no call. */
const KEYWORDS = new Set(
  `and as assert async await case default del elif else except extends for from if import in is keyof lambda match not
  of or raise return sizeof switch throw typeof void while with yield`.split(/\s+/),
);
/** Formatters and linters add and drop the braces after these: of a body, or of Rust's arms, closures and `use`. */
const BEFORE_IDLE_BRACE: Partial<Record<Language['name'], string[]>> = {
  script: [')', 'else', 'do'],
  c: [')', 'else', 'do'],
  rust: ['=>', '|', '||', '::'],
};
export const [OPENER, CLOSER] = [/^[([{]$/, /^[)\]}]$/];

interface Bracket {
  start: number;
  /** This is the length of the code if the bracket is not closed in it. */
  end: number;
  /** How much the weakest operator directly within it binds. */
  weakest: number;
  commas: number;
  isNested: boolean;
}

/** The brackets that count, with the comma of a tuple of one and the semicolon of an empty body. */
export function signsThatCount(code: CodeToken[], language: Language): CodeToken[] {
  return bracketsIn(code).flatMap((bracket) => {
    const { start, end, commas, isNested } = bracket;
    const [before = '', opener] = [code[start - 1]?.text, code[start]?.text];
    const pair = [start, end].flatMap((at) => code[at] ?? []);
    if (opener === '{') return needsBraces(code, bracket, language) ? pair : [];
    const isSingle = language.name === 'python' && commas === 1 && code[end - 1]?.text === ',';
    const tupleComma = isSingle ? code.slice(end - 1, end) : [];
    if (opener === '[') return endsValue(code[start - 1]) && code[start]?.indent === undefined ? tupleComma : [];
    const returnsObject = before === '=>' && code[start + 1]?.text === '{';
    if (returnsObject || isCall(code, bracket) || groups(code, bracket)) return pair;
    if (/^(if|for)$/.test(before) && code[start - 2]?.text !== '.' && code[end + 1]?.text === ';')
      return code.slice(end + 1, end + 2);
    if (language.name !== 'python' || commas === 0 || KEYWORDS.has(before)) return [];
    return [...(isNested ? pair : []), ...tupleComma];
  });
}

function bracketsIn(code: CodeToken[]): Bracket[] {
  const [all, open]: [Bracket[], Bracket[]] = [[], []];
  for (const [at, { text }] of code.entries()) {
    const inner = open.at(-1);
    if (inner) inner.weakest = Math.min(inner.weakest, bindingAt(code, at) ?? OPERATORS.length);
    if (inner && text === ',') inner.commas++;
    if (OPENER.test(text)) {
      const bracket = { start: at, end: code.length, weakest: OPERATORS.length, commas: 0, isNested: Boolean(inner) };
      for (const list of [all, open]) list.push(bracket);
    }
    if (CLOSER.test(text)) for (const bracket of open.splice(-1)) bracket.end = at;
  }
  return all;
}

/** Undefined for a token that is no operator. */
function bindingAt(code: CodeToken[], at: number): number | undefined {
  const text = code[at]?.text ?? '';
  if (text === 'not' || (endsValue(code[at - 1]) && text !== 'await'))
    return text === '!' ? undefined : BINDING.get(text);
  return PREFIX.test(text) ? levelOf('!') : undefined;
}

export function endsValue(token: CodeToken | undefined): boolean {
  return token?.kind === 'sign' ? /[)\]]/.test(token.text) : token !== undefined && !KEYWORDS.has(token.text);
}

function isCall(code: CodeToken[], { start, end }: Bracket): boolean {
  // A formatter moves the brackets around a function that is called at once.
  if (code[start - 1]?.text === '}' && end === start + 1) return true;
  if (!endsValue(code[start - 1]) || code[start]?.indent !== undefined) return false;
  // Formatters add and drop the empty brackets of a class, a decorator and a `new`.
  let name = start - 1;
  while (code[name - 1]?.text === '.') name -= 2;
  return end > start + 1 || !['class', '@', 'new'].includes(code[name - 1]?.text ?? '');
}

/** Whether an operator beside these brackets would take other operands without them. */
function groups(code: CodeToken[], { start, end, weakest }: Bracket): boolean {
  // A formatter wraps JSX in brackets, and its text may have any sign.
  if (code[start + 1]?.text === '<') return false;
  const [before = -1, after = -1] = [start - 1, end + 1].map((at) =>
    ALSO_OF_STATEMENT.includes(code[at]?.text ?? '') ? undefined : bindingAt(code, at),
  );
  const beside = [before < levelOf('.') ? before : -1, code[end + 1]?.indent === undefined ? after : -1];
  // Languages differ in whether an operator on bits binds more than a comparison.
  if (weakest >= levelOf('|') && weakest <= levelOf('&') && beside.includes(levelOf('=='))) return true;
  return Math.max(...beside) > weakest || (before === weakest && [levelOf('-'), levelOf('/')].includes(before));
}

function needsBraces(code: CodeToken[], { start, end }: Bracket, { name }: Language): boolean {
  const before = code[start - 1]?.text ?? '';
  // A linter drops the braces around a string in JSX.
  if (name === 'script' && end === start + 2 && code[start + 1]?.kind === 'string') return false;
  return !BEFORE_IDLE_BRACE[name]?.includes(before);
}
