// Compares what a user expects with a text in which secrets are masked. A user who spells a secret out gets the answer
// that the unmasked text would give.

import { compareMasked, hasMask, isMaskOfToken, replaceMasks, splitAtMasks } from '../model/masks.js';
import { isObject } from '../text/json.js';

/** Tells whether a mask stands for a text. Undefined if that cannot be told. */
export interface MaskReader {
  standsFor(mask: string, value: string): boolean | undefined;
}

/** An answer of undefined means "cannot tell". */
type Answer = boolean | undefined;

/** This many characters on each side of a mask tell where its secret may start and end in another text. */
const CONTEXT = 12;
const MAX_TRIES = 20_000;
const FILLER = '\uffff';
const TOKEN_START = /^[\w.-]*/;
const TOKEN_END = /(?<![\w.-])[\w.-]*$/;

export function isEqualUnmasked(received: string, expected: string, reader: MaskReader | undefined): Answer {
  const { text, ruledOut } = reveal(received, [expected], reader);
  const comparison = compareMasked(text, expected);
  if (comparison !== 'unknown') return comparison === 'equal';
  return ruledOut && !hasMask(expected) ? false : undefined;
}

export function includesUnmasked(received: string, part: string, reader: MaskReader | undefined): Answer {
  const parts = splitAtMasks(reveal(received, [part], reader).text);
  const isPlain = (text: string, index: number): boolean => index % 2 === 0 && text.includes(part);
  if (parts.some(isPlain) || (hasMask(part) && received.includes(part) && compareMasked(part, part) === 'equal'))
    return true;

  // A token has no spaces and few signs, so most texts cannot lie within one, nor reach into one.
  const [head, tail] = [part.replace(TOKEN_END, ''), part.replace(TOKEN_START, '')];
  const mayOverlap = (mask: string, index: number): boolean => {
    const before = (parts[index - 1] ?? '').replace(TOKEN_END, '');
    const after = (parts[index + 1] ?? '').replace(TOKEN_START, '');
    const spansTwo = index > 1 && head.endsWith(before);
    return !isMaskOfToken(mask) || spansTwo || before.endsWith(head) || after.startsWith(tail);
  };
  return parts.some((text, index) => index % 2 === 1 && mayOverlap(text, index)) ? undefined : false;
}

/** A match counts if it would be one whatever the masks stand for. That there is none proves nothing. */
export function matchesUnmasked(received: string, pattern: RegExp, reader: MaskReader | undefined): Answer {
  const { text } = reveal(received, literalsOf(pattern), reader);
  if (!hasMask(text)) return pattern.test(text);
  const match = pattern.exec(replaceMasks(text, () => FILLER.repeat(64)));
  const source = pattern.source.replace(/\\\W/g, '');
  if (!match || /\(\?<?[=!]|\\[Bk\d]/.test(source)) return undefined;
  return !match[0].includes(FILLER) || !/\[\^|\\[SWDP]|\{/.test(source) || undefined;
}

/** The stretches of a pattern that may spell a secret out. */
export function literalsOf({ source }: RegExp): string[] {
  return source.split(/^\^|\$$|\.[*+]\??/).map((part) => part.replace(/\\(\W)/g, '$1'));
}

/**
 * Puts back each secret that one of the user's texts spells out, in its place between the same characters.
 * `ruledOut` says that some mask is known to stand for no such part of them.
 */
export function reveal(
  received: string,
  spelled: string[],
  reader: MaskReader | undefined,
): { text: string; ruledOut: boolean } {
  const parts = splitAtMasks(received);
  const revealed = new Map<string, string>();
  let ruledOut = false;
  let tries = 0;
  const search = (index: number, source: string): void => {
    const [before = '', mask = '', after = ''] = parts.slice(index - 1, index + 2);
    const starts = placesIn(source, (at) =>
      fits(source.slice(Math.max(0, at - CONTEXT), at), before, index === 1, 'endsWith'),
    );
    const ends = placesIn(source, (at) =>
      fits(source.slice(at, at + CONTEXT), after, index === parts.length - 2, 'startsWith'),
    );
    tries += source.length / CONTEXT;
    for (const start of starts)
      for (const end of ends.filter((one) => one > start)) {
        if (++tries > MAX_TRIES) return;
        if (reader?.standsFor(mask, source.slice(start, end))) return void revealed.set(mask, source.slice(start, end));
      }
  };
  for (let index = 1; index < parts.length && tries <= MAX_TRIES; index += 2) {
    const mask = parts[index] ?? '';
    if (reader?.standsFor(mask, '') === undefined) continue;
    for (const source of spelled) if (!revealed.has(mask)) search(index, source);
    ruledOut ||= !revealed.has(mask) && tries <= MAX_TRIES;
  }
  return { text: replaceMasks(received, (mask) => revealed.get(mask) ?? mask), ruledOut };
}

function placesIn(text: string, isPlace: (at: number) => boolean): number[] {
  return Array.from({ length: text.length + 1 }, (_, at) => at).filter(isPlace);
}

/** Whether the user's characters beside a place are those beside a mask. Further on may be another mask, or nothing. */
function fits(own: string, beside: string, isEdge: boolean, method: 'startsWith' | 'endsWith'): boolean {
  return beside[method](own) || (!isEdge && own[method](beside));
}

/** Runs a user's function on a value, and tells whether it has read a masked text there. */
export function watchingMasks<Value, Result>(
  value: Value,
  use: (watched: Value) => Result,
): { result: Result; sawMask: boolean } {
  let sawMask = false;
  const watch = <Inner>(inner: Inner): Inner => {
    sawMask ||= typeof inner === 'string' && hasMask(inner);
    return isObject(inner) || Array.isArray(inner)
      ? new Proxy(inner, { get: (target, key) => watch(Reflect.get(target, key)) })
      : inner;
  };
  const result = use(watch(value));
  return { result, sawMask };
}
