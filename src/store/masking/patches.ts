// A patch has only a few lines around each change. The name that tells of a secret in it may stand anywhere in the file.
import { sideOf } from '../../model/disk/patch.js';
import type { Hunk } from '../../model/disk/records.js';
import { MASK } from '../../model/masks.js';
import { credentialsOf } from './credentials.js';
import { KnownSecrets } from './known-secrets.js';
import { mayHoldSecret, secretsInLine } from './lines.js';
import { Masker } from './masker.js';
import type { Search } from './texts.js';

const SURVEY: Search = { level: 'outgoing', known: new KnownSecrets(), redacted: [] };

/** The secrets of a file's text, each line of one by itself, since a patch may have only some of them. */
function secretLinesIn(text: string): string[] {
  // The text is searched as if it were a tool's argument, so that a file of JSON is read by its keys.
  const line = JSON.stringify({ arguments: text });
  if (!mayHoldSecret(line, SURVEY)) return [];
  return secretsInLine(line, SURVEY).secrets.flatMap((secret) =>
    (secret.value ?? line.slice(secret.start, secret.end))
      .split('\n')
      .flatMap((piece) => credentialsOf({ ...secret, value: piece }, piece)),
  );
}

function bothSidesOf(hunks: Hunk[]): string[] {
  return [...sideOf(hunks, 'removed'), ...sideOf(hunks, 'added')];
}

/** A patch parts a changed line from the name before it, and from the other lines of its value. */
export function secretsInHunks(hunks: Hunk[]): string[] {
  return bothSidesOf(hunks).flatMap(secretLinesIn);
}

/** The texts in the hunks that only the rest of the file shows to be secrets. */
export function secretsNamedElsewhere(hunks: Hunk[], wholeTexts: string[]): string[] {
  const known = new KnownSecrets();
  for (const value of wholeTexts.flatMap(secretLinesIn)) known.learn(value);
  if (known.isEmpty) return [];
  // What is never stored, such as the password of a URL, must not be listed without the text that gives it away.
  const stored = new Masker({ ...SURVEY, level: 'stored' }, { maskOf: () => MASK });
  const shown = stored.text(bothSidesOf(hunks).join('\n'));
  const found = new Set(Array.from(known.in(shown), ({ start, end }) => shown.slice(start, end)));
  for (const value of found.size > 0 ? secretsInHunks(hunks) : []) found.delete(value);
  return [...found];
}
