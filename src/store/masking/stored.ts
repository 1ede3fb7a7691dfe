// The first level: what never reaches the database.
import { MASK, replaceMasks } from '../../model/masks.js';
import { credentialsOf, isInLabels } from './credentials.js';
import type { MaskKey } from './key.js';
import { type Fingerprint, KnownSecrets } from './known-secrets.js';
import { mayHoldSecret, secretsInLine } from './lines.js';
import { Masker } from './masker.js';

/** Masks the frames of one run as they come. A credential that the protocol carries is masked in all later ones too. */
export class StoredMasker {
  readonly masker: Masker;
  /** The fingerprints of the credentials that it has come to know. */
  readonly learnt: Fingerprint[] = [];

  constructor(key: Pick<MaskKey, 'maskOf'>, known = new KnownSecrets()) {
    this.masker = new Masker({ level: 'stored', known, redacted: [] }, key);
  }

  /** Returns the same string if it has no secret. */
  line(line: string): string {
    const { search } = this.masker;
    if (!mayHoldSecret(line, search)) return line;
    const found = secretsInLine(line, search);
    const given = found.secrets.flatMap((secret) => (secret.isGiven ? credentialsOf(secret, line) : []));
    const hasLearnt = this.learn(given.filter((value) => !isInLabels(value, found.labels)));
    return this.masker.withMasks(line, hasLearnt ? secretsInLine(line, search) : found);
  }

  /** Returns whether any is new. */
  learn(credentials: string[]): boolean {
    const count = this.learnt.length;
    for (const value of credentials) this.learnt.push(...this.masker.search.known.learn(value));
    return this.learnt.length > count;
  }
}

/** A line as it would be stored, with no fingerprints: for comparing lines that different keys may have masked. */
export function withPlainMasks(line: string): string {
  return replaceMasks(new StoredMasker({ maskOf: () => MASK }).line(line), () => MASK);
}
