// While a tap lives, a file of its journal has the fingerprints of the credentials that were seen on its connection.
import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { attempt } from '../../text/errors.js';
import { parseIfPossible } from '../../text/json-walk.js';
import type { JournalPaths } from '../journal-format.js';
import { type Fingerprint, KnownSecrets } from './known-secrets.js';

const SUFFIX = 'known';

/** All taps of a run, and whoever ingests their journals, get the same fingerprints. */
export function knownSecretsOfRun(run: string): KnownSecrets {
  // A tap that has no credential never loads this module.
  const { createHash } = process.getBuiltinModule('node:crypto');
  const digest = (value: string): string => createHash('sha256').update(`${run} ${value}`).digest('hex').slice(0, 16);
  return new KnownSecrets(digest, Number.parseInt(digest('').slice(0, 7), 16));
}

/** For a tap, which knows the credentials of its own command line, environment and requests. */
export function noteCredentials(journal: JournalPaths, run: string, credentials: string[]): void {
  const known = knownSecretsOfRun(run);
  saveFingerprints(
    journal,
    credentials.flatMap((value) => known.learn(value)),
  );
}

export function saveFingerprints(journal: JournalPaths, fingerprints: Fingerprint[]): void {
  // The line break before it ends a line that a kill has torn.
  if (fingerprints.length > 0)
    attempt(() => appendFileSync(journal.file(SUFFIX), `\n${JSON.stringify(fingerprints)}`, { mode: 0o600 }));
}

export function readFingerprints(journal: JournalPaths): Fingerprint[] {
  const file = journal.file(SUFFIX);
  const lines = (existsSync(file) && attempt(() => readFileSync(file, 'utf8').split('\n'))) || [];
  return lines.flatMap(parseIfPossible).filter((one): one is Fingerprint => Array.isArray(one) && one.length === 5);
}
