// While a tap lives, a file of its journal has the fingerprints of the credentials that were seen on its connection.
import { createHash } from 'node:crypto';
import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { attempt } from '../../text/errors.js';
import { parseIfPossible } from '../../text/json-walk.js';
import type { JournalHead, JournalPaths } from '../journal-format.js';
import { credentialsInCommand, credentialsInEnvironment, isInLabels } from './credentials.js';
import { type Fingerprint, KnownSecrets } from './known-secrets.js';

export function knownFileOf(journal: JournalPaths): string {
  return journal.file('known');
}

/** All taps of a run, and whoever ingests their journals, get the same fingerprints. */
export function knownSecretsOfRun(run: string): KnownSecrets {
  const digest = (value: string): string => createHash('sha256').update(`${run} ${value}`).digest('hex').slice(0, 16);
  return new KnownSecrets(digest, Number.parseInt(digest('').slice(0, 7), 16));
}

/** What a tap knows that may hold credentials, besides its traffic. */
export interface GivenValues {
  /** A command line, or an address as one word. */
  words?: string[];
  /** The variables of an environment. */
  table?: [name: string, value: string][];
  /** Values that are known to be credentials. */
  credentials?: string[];
}

export function noteCredentials(
  journal: JournalPaths,
  { run, name, cwd }: Pick<JournalHead, 'run' | 'name' | 'cwd'>,
  { words = [], table = [], credentials = [] }: GivenValues,
): void {
  const values = [...credentialsInCommand(words), ...credentialsInEnvironment(table), ...credentials];
  const known = knownSecretsOfRun(run);
  saveFingerprints(
    journal,
    values.flatMap((value) => (isInLabels(value, [name, cwd ?? '']) ? [] : known.learn(value))),
  );
}

export function saveFingerprints(journal: JournalPaths, fingerprints: Fingerprint[]): void {
  // The line break before it ends a line that a kill has torn.
  if (fingerprints.length > 0)
    attempt(() => appendFileSync(knownFileOf(journal), `\n${JSON.stringify(fingerprints)}`, { mode: 0o600 }));
}

export function readFingerprints(journal: JournalPaths): Fingerprint[] {
  const file = knownFileOf(journal);
  const lines = (existsSync(file) && attempt(() => readFileSync(file, 'utf8').split('\n'))) || [];
  return lines.flatMap(parseIfPossible).filter((one): one is Fingerprint => Array.isArray(one) && one.length === 5);
}
