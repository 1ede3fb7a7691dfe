import { MASK } from '../../model/masks.js';
import { applyEdits } from '../../text/json-walk.js';
import { KnownSecrets } from './known-secrets.js';

/** Masks these values and nothing else, also where a URL or JSON has escaped them. */
export function maskValues(text: string, values: string[]): string {
  const known = new KnownSecrets();
  for (const value of values) {
    const inJson = JSON.stringify(value).slice(1, -1);
    for (const form of new Set([value, inJson, inJson.replaceAll('/', '\\/')])) known.learn(form);
  }
  return applyEdits(
    text,
    Array.from(known.in(text), ({ start, end }) => ({ start, end, text: MASK })).sort((a, b) => b.end - a.end),
  );
}
