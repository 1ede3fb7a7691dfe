import { MASK_PATTERN } from '../../model/masks.js';

/** Leaves out what formatters add and drop: spaces, quotes, brackets and separators. */
const TOKEN = new RegExp(`${MASK_PATTERN}|[\\p{L}\\p{N}_]+|[^\\s\\ufeff'"\`;,(){}\\\\]`, 'gu');

export function tokensIn(text: string): string[] {
  return text.normalize('NFC').toLowerCase().match(TOKEN) ?? [];
}

export function squeezed(text: string): string {
  return tokensIn(text).join('');
}
