import { attempt } from '../../text/errors.js';
import { maskAt } from './command-lines.js';
import { KnownSecrets } from './known-secrets.js';
import { MIN_REPEATED_LENGTH } from './names.js';
import { repeatedIn } from './texts.js';

/** Masks these values and nothing else, even if they look like words, and also where a URL or JSON has escaped them. */
export function maskValues(text: string, values: string[]): string {
  const known = new KnownSecrets();
  const redacted: string[] = [];
  for (const value of values) {
    const inJson = JSON.stringify(value).slice(1, -1);
    const inUrl = attempt(() => encodeURIComponent(value)) ?? value;
    for (const form of new Set([value, inUrl, inJson, inJson.replaceAll('/', '\\/')]))
      if (value.length >= MIN_REPEATED_LENGTH) redacted.push(form);
      else known.learn(form);
  }
  return maskAt(text, [...repeatedIn(text, { level: 'stored', known, redacted })]);
}
