import type { ChangeVerdict } from '../query/changes/judge-file.js';
import { paint, type Style } from './output.js';

export const CHANGE_STYLE: Record<ChangeVerdict, Style> = {
  confirmed: 'green',
  phantom: 'red',
  contradicted: 'red',
  'disk-only': 'yellow',
  'reported-only': 'dim',
};

const LINE_STYLES: Record<string, Style | undefined> = { '+': 'green', '-': 'red', '@': 'cyan', d: 'bold' };

/** Takes a patch that is already printable. */
export function patchLines(patch: string): string[] {
  return patch
    .replace(/\n$/, '')
    .split('\n')
    .map((line) => paint(LINE_STYLES[line.charAt(0)], line));
}
