import { MASK } from '../../model/masks.js';
import type { Recorder } from '../../shim/recorder.js';
import { credentialsInCommand, credentialsInEnvironment, credentialsInTable } from '../../store/masking/credentials.js';
import { maskExcerpts } from '../../store/masking/excerpts.js';
import { maskQuoted } from '../../store/masking/masker.js';
import { isCredential } from '../../store/masking/names.js';
import { maskValues } from '../../store/masking/repeats.js';
import type { Settings } from './settings.js';

/** The credentials that the tap itself sends. No frame holds them, unless a peer repeats them. */
export class Secrets {
  readonly #values = new Set<string>();
  readonly #recorder: Recorder | undefined;
  /** This is false with `--no-mask`. The credentials that the tap itself sends are masked even then. */
  readonly #masksAll: boolean;

  constructor({ url, headers, oauth }: Settings, mask: boolean, recorder?: Recorder) {
    this.#masksAll = mask;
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
    const credentials = values.flatMap((value) => (!value || this.#values.has(value) ? [] : value));
    for (const value of credentials) this.#values.add(value);
    this.#recorder?.noteCredentials({ credentials });
  }

  /**
   * Masks a peer's own error, as in "the token … has expired". The error goes on to the host, so all else in it stays.
   */
  maskSentIn(message: string): string {
    return maskValues(message, [...this.#values]);
  }

  /** Masks the tap's own words, which go into the host's logs. They may quote a refusal, and cut it short. */
  maskIn(text: string): string {
    const environment = Object.entries(process.env) as [string, string][];
    const values = [...this.#values, ...(this.#masksAll ? credentialsInEnvironment(environment) : [])];
    const masked = maskExcerpts(maskValues(text, values), values, () => MASK);
    return this.#masksAll ? maskQuoted(masked) : masked;
  }
}
