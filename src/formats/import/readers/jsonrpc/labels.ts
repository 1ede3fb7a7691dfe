import { getOrAdd } from '../../../../text/lists.js';
import { commonKeys, type Entry, opposite, type Side } from './entry.js';

const DIRECTION_KEY = /(?:^|\.)_?(?:dir|direction|from|sender|side|way)$/i;
/** In a short log, labels such as "request" may happen to go with one side. They still do not name a side. */
const KIND_OF_MESSAGE = /req|resp|result|notif|error|call|\//i;
/** A side may send a method that is the other's now and then, which is for `taps check` to find. */
const MIN_AGREEMENT = 0.75;

export function isDirectionKey(key: string): boolean {
  return DIRECTION_KEY.test(key);
}

/** The field in which a log gives the direction, and what its values mean. */
export interface Labels {
  key: string;
  sides: Map<unknown, Side>;
  /** The field is named like a direction, so it counts even against a method. */
  isNamed: boolean;
}

/** Words such as `in` and `send` depend on who wrote the log, so their meaning is learnt from the messages whose sender is certain. */
export function findLabels(sample: Entry[], certain: Map<Entry, Side>): Labels | undefined {
  const found = commonKeys(sample, 0.5).flatMap((key) => learn(key, sample, certain) ?? []);
  return found.find(({ isNamed }) => isNamed) ?? found[0];
}

function learn(key: string, sample: Entry[], certain: Map<Entry, Side>): Labels | undefined {
  const isNamed = isDirectionKey(key);
  const votes = new Map<unknown, Side[]>();
  for (const entry of sample.filter(({ fields }) => fields.has(key)))
    getOrAdd(votes, entry.fields.get(key), () => []).push(...[certain.get(entry) ?? []].flat());
  const values = [...votes.keys()];
  if (
    !isNamed &&
    (values.length !== 2 || values.some((value) => typeof value === 'number' || KIND_OF_MESSAGE.test(String(value))))
  )
    return undefined;

  const sides = new Map<unknown, Side>();
  const needed = isNamed && values.length > 1 ? MIN_AGREEMENT : 1;
  for (const [value, cast] of votes) {
    if (cast.length === 0) continue;
    const share = cast.filter((side) => side === 'client').length / cast.length;
    if (Math.max(share, 1 - share) < needed) return undefined;
    sides.set(value, share > 0.5 ? 'client' : 'peer');
  }
  const [known] = sides.values();
  if (!known) return undefined;
  if (isNamed && values.length === 2)
    for (const value of values) if (!sides.has(value)) sides.set(value, opposite(known));
  return values.length > 1 && new Set(sides.values()).size < 2 ? undefined : { key, sides, isNamed };
}
