import { MASK } from '../../model/masks.js';
import type { Recorder } from '../../shim/recorder.js';
import { credentialsInCommand, credentialsInTable } from '../../store/masking/credentials.js';
import { isCredential, MIN_REPEATED_LENGTH } from '../../store/masking/names.js';
import type { Settings } from './settings.js';

/** The credentials that the tap itself sends. No frame holds them, unless a peer repeats them. */
export class Secrets {
  readonly #values = new Set<string>();
  readonly #recorder: Recorder | undefined;

  constructor({ url, headers, oauth }: Settings, recorder?: Recorder) {
    this.#recorder = recorder;
    const telling = Object.entries(headers).filter(([name, value]) => isCredential(name, value));
    // A scheme such as `Bearer`, and the name of a cookie, are no secrets.
    const parts = telling.flatMap(([name, value]) =>
      name === 'cookie' ? (value.match(/(?<==)[^;]+/g) ?? []) : value.replace(/^[a-z]+ +(?=\S+$)/i, ''),
    );
    const inAddress = (url.pathname + url.search).split(/[/?&=]/).filter((part) => isCredential('', part));
    this.add(
      ...parts,
      ...credentialsInTable(telling),
      ...inAddress,
      ...credentialsInCommand([url.href]),
      oauth.clientSecret,
    );
  }

  add(...values: (string | undefined)[]): void {
    for (const value of values) {
      if (value === undefined || value.length < MIN_REPEATED_LENGTH || this.#values.has(value)) continue;
      this.#values.add(value);
      this.#recorder?.noteCredentials({ table: [['token', value]] });
    }
  }

  /** For a refusal, as in "the token … has expired", which also goes to the host and into its logs. */
  maskIn(text: string): string {
    return [...this.#values].reduce((masked, value) => masked.replaceAll(value, MASK), text);
  }
}
