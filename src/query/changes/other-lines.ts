// Other work may change the lines next to an edit. The edit is whole as long as its own lines are as reported.

import type { Replacement } from '../../model/agents/edit-input.js';
import { netCounts } from './counts.js';
import { typeOf } from './file-types.js';
import { squeezed } from './readings.js';
import type { PassageTexts } from './replay.js';

/** Whether the disk differs from the reports only in lines that no edit added or took away, and no line has moved. */
export function differsOnlyInOtherLines(replacements: Replacement[], passages: PassageTexts[], path: string): boolean {
  // A line of JSON gains or loses its comma when the list around it changes.
  const linesOf = (text: string): string[] =>
    (typeOf(path) === 'json' ? text.replace(/,$/gm, '') : text).split(/[\n\0]/);
  const others = netCounts(
    passages.map(({ expected, now }) => ({ before: expected, after: now })),
    linesOf,
  );
  const edited = [
    passages.map(({ old, expected }) => ({ before: old, after: expected })),
    ...replacements.map((one) => [one]),
  ];
  const keptLinesOf = (text: string): string =>
    linesOf(text)
      .filter((line) => !others.has(line))
      .join('\n');
  const isDoubled = (line: string): boolean => (others.get(line) ?? 0) > 0 && squeezed(line) !== '';
  return (
    others.size > 0 &&
    !replacements.some(({ before }) => linesOf(before).some(isDoubled)) &&
    edited.every((changes) => [...netCounts(changes, linesOf).keys()].every((line) => !others.has(line))) &&
    // An edit that wrote over its neighbour leaves fewer lines.
    passages.every(({ expected, now }) => linesOf(now).length >= linesOf(expected).length) &&
    passages.every(({ expected, now }) => keptLinesOf(expected) === keptLinesOf(now))
  );
}
