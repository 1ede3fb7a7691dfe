// What stands in a recording in place of a secret, and what can still be told about it.

/** A mask that may stand for anything. */
export const MASK = '[masked]';

/**
 * Most masks carry a fingerprint, so that equal secrets stay equal. That of a token is a plain digest, since a token
 * cannot be guessed. Any other is made with a key, whose id comes before the dot.
 */
export const MASK_PATTERN = '\\[masked(?::(?:[0-9a-f]{16}|[0-9a-f]{6}\\.[0-9a-f]{12}))?\\]';

const ANY_MASK = new RegExp(MASK_PATTERN, 'g');
const AROUND_MASKS = new RegExp(`(${MASK_PATTERN})`);

export function hasMask(text: string): boolean {
  return text.includes('[masked') && text.search(ANY_MASK) !== -1;
}

export function replaceMasks(text: string, replace: (mask: string) => string): string {
  return text.replace(ANY_MASK, replace);
}

/** The masks are at the odd places, and the texts around them at the even ones. */
export function splitAtMasks(text: string): string[] {
  return text.split(AROUND_MASKS);
}

export function isMaskOfToken(mask: string): boolean {
  return mask !== MASK && !mask.includes('.');
}

export function keyIdOf(mask: string): string | undefined {
  return /:(\w+)\./.exec(mask)?.[1];
}

/** Whether two texts were equal before either was masked. A mask never stands for an empty text. */
export function compareMasked(one: string, other: string): 'equal' | 'different' | 'unknown' {
  const [first, second] = [splitAtMasks(one), splitAtMasks(other)];
  if (first.length === second.length && first.every((part, index) => index % 2 === 1 || part === second[index])) {
    const pairs = first.flatMap((mask, index) => (index % 2 === 1 ? compareMasks(mask, second[index] ?? MASK) : []));
    if (pairs.includes('different')) return 'different';
    return pairs.includes('unknown') ? 'unknown' : 'equal';
  }
  const mayAgree = mayStartAlike(first, second, 'startsWith');
  return mayAgree && mayStartAlike(first.reverse(), second.reverse(), 'endsWith') ? 'unknown' : 'different';
}

function compareMasks(one: string, other: string): 'equal' | 'different' | 'unknown' {
  if (one === MASK || other === MASK) return 'unknown';
  if (one === other) return 'equal';
  return isMaskOfToken(one) || isMaskOfToken(other) || keyIdOf(one) === keyIdOf(other) ? 'different' : 'unknown';
}

/** Compares from one end, up to the first mask that the two do not share. */
function mayStartAlike(first: string[], second: string[], method: 'startsWith' | 'endsWith'): boolean {
  let index = 0;
  const isShared = (mask: string | undefined): boolean => mask !== undefined && mask !== MASK;
  while (first[index] === second[index] && first[index + 1] === second[index + 1] && isShared(first[index + 1]))
    index += 2;
  const mayGrowInto = (short: string[], long: string[]): boolean => {
    const [own = '', longer = ''] = [short[index], long[index]];
    const hasMore = longer.length > own.length || long[index + 1] !== undefined;
    return short[index + 1] !== undefined && hasMore && longer[method](own);
  };
  return mayGrowInto(first, second) || mayGrowInto(second, first);
}
