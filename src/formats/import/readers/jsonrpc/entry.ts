import type { Message } from '../../../../protocol/message.js';

/** What a log says beside a message: the wrapper's values by their paths, and the words before it. */
export type Fields = Map<string, string | number | boolean>;

/** One message of a log. */
export interface Entry {
  /** The line of the log on which it starts. */
  number: number;
  /** The message as the log spells it. */
  line: string;
  message: Message;
  fields: Fields;
}

export type Side = 'client' | 'peer';

export function opposite(side: Side): Side {
  return side === 'client' ? 'peer' : 'client';
}

/** The fields that at least this share of the entries have. */
export function commonKeys(entries: Entry[], share = 1): string[] {
  const counts = new Map<string, number>();
  for (const { fields } of entries) for (const key of fields.keys()) counts.set(key, (counts.get(key) ?? 0) + 1);
  return [...counts].flatMap(([key, count]) => (count >= share * entries.length ? key : []));
}
