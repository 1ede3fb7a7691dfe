import { type Change, changeToShow, listChanges, patchesOfTurns } from '../query/changes/changes.js';
import type { ChangeVerdict } from '../query/changes/judge-file.js';
import type { TurnChanges } from '../query/changes/judge-turns.js';
import { excerpt, printableLines } from '../text/text.js';
import { type Cell, onTerminal, paint, type Style, warn, writeAll, writeLines } from './output.js';

export const CHANGE_STYLE: Record<ChangeVerdict, Style> = {
  confirmed: 'green',
  phantom: 'red',
  contradicted: 'red',
  'disk-only': 'yellow',
  'reported-only': 'dim',
};

const NO_PATCH: Partial<Record<ChangeVerdict, string>> = {
  phantom: 'an edit was reported, and the file did not change',
};

const LINE_STYLES: Record<string, Style | undefined> = { '+': 'green', '-': 'red', '@': 'cyan', d: 'bold' };

/** Takes a patch that is already printable. */
export function patchLines(patch: string): string[] {
  return patch
    .replace(/\n$/, '')
    .split('\n')
    .map((line) => paint(LINE_STYLES[line.charAt(0)], line));
}

export function rowOfChange({ change, path, verdict, calls, note }: Omit<Change, 'patch' | 'commands'>): Cell[] {
  const byCalls =
    verdict !== 'disk-only' && calls.length > 0 && `call${calls.length > 1 ? 's' : ''} ${calls.join(', ')}`;
  return [
    changeToShow({ change, verdict }),
    { text: path, style: 'bold' },
    { text: verdict, style: CHANGE_STYLE[verdict] },
    { text: [byCalls, note].filter(Boolean).join('; '), style: 'dim' },
  ];
}

export function writePatches(turns: TurnChanges[]): Promise<void> {
  for (const { path, patch, verdict, note } of turns.flatMap(listChanges)) {
    const reason = note ?? NO_PATCH[verdict];
    if (patch === null) warn(`there is no patch for ${excerpt(path)} (${verdict})${reason ? `: ${reason}` : ''}`);
  }
  const patches = patchesOfTurns(turns);
  // Git needs the exact bytes, and a terminal must not get them.
  return onTerminal ? writeLines(patches.flatMap((patch) => patchLines(printableLines(patch)))) : writeAll(patches);
}
