import { replaceMasks } from '../../model/masks.js';
import type { Connection } from '../../protocol/frame.js';
import type { Finding } from './findings.js';

const VALUE = /"(?:[^"\\]|\\.)*(?:"|$)|\b\d+(?:[-.]\d+)*\b/g;

/** What the repeats of a finding share, within a run and between runs: its message, with `*` for each value. */
export function topicOf(message: string): string {
  return replaceMasks(message, () => '*')
    .replace(VALUE, '*')
    .replace(/\*(?:, \*)+/g, '*');
}

/** The first of each kind, with the count of all. Those that `groupOf` tells apart are not folded. */
export function foldRepeats<Item extends { rule: string; topic: string; count: number }>(
  findings: Item[],
  groupOf = (_finding: Item): string => '',
): Item[] {
  const firsts = new Map<string, Item>();
  for (const finding of findings) {
    const key = JSON.stringify([finding.rule, finding.topic, groupOf(finding)]);
    const first = firsts.get(key);
    if (first) first.count += finding.count;
    else firsts.set(key, { ...finding });
  }
  return [...firsts.values()];
}

/** Returns what is the same for the findings of a run that a person counts as one. */
export function repeatKey(connections: Connection[]): (finding: Finding) => string {
  // A server that is started again and again has a connection for each start, and one name.
  const names = new Map(connections.map(({ id, name }) => [id, name]));
  return ({ rule, topic, connection, call, message }) =>
    // Two calls that went wrong in different words are two things to look into.
    JSON.stringify([rule, topic, call === null ? (names.get(connection ?? '') ?? '') : message]);
}

export function describeCount(count: number): string {
  return count > 1 ? ` (${count} times)` : '';
}
