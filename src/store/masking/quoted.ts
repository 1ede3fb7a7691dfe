import { MASK } from '../../model/masks.js';
import { KnownSecrets } from './known-secrets.js';
import { Masker } from './masker.js';

const MASKER = new Masker({ level: 'outgoing', known: new KnownSecrets(), redacted: [] }, { maskOf: () => MASK });

/** For a text from outside any recording that an error quotes. Mask it before it is cut, which hides a secret's shape. */
export function maskQuoted(text: string): string {
  return MASKER.text(text);
}
