import { createHash } from 'node:crypto';
import { readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { StoredOAuthClientInformation, StoredOAuthTokens } from '@modelcontextprotocol/client';
import { makeFolder } from '../../../os/paths.js';
import { attempt, codeOf } from '../../../text/errors.js';
import { asObject } from '../../../text/json-shapes.js';

export interface SignIn {
  /** The client that the tokens were given to, unless the user registered it. */
  client?: StoredOAuthClientInformation;
  tokens?: StoredOAuthTokens;
  /** Every scope that the server has asked for so far. */
  scope?: string;
}

/** The holder renews the lock while it lives, so this is how long a killed tap holds the others up. */
const STALE_LOCK_MS = 5000;
const LOCK_POLL_MS = 50;

/** The tokens for one server, which all of its taps share. */
export class TokenFile {
  readonly #key: string;

  /** Two entries with one address and two names may be two accounts. */
  constructor(url: URL, name: string | undefined, clientId: string | undefined) {
    this.#key = createHash('sha256')
      .update(JSON.stringify([url.href, name, clientId]))
      .digest('hex')
      .slice(0, 32);
  }

  get #path(): string {
    return join(homedir(), '.agent-taps', 'sign-ins', `${this.#key}.json`);
  }

  /** A missing or damaged file costs one more sign-in. */
  read(): SignIn {
    return asObject(attempt(() => JSON.parse(readFileSync(this.#path, 'utf8'))));
  }

  /** The caller holds the lock. Readers hold none, so the file is replaced in one step. */
  write(signIn: SignIn): void {
    const draft = `${this.#path}.new`;
    rmSync(draft, { force: true });
    writeFileSync(draft, JSON.stringify(signIn), { mode: 0o600, flag: 'wx' });
    renameSync(draft, this.#path);
  }

  /** A refresh token may be good for one use, and a user should see one browser tab, so taps take turns. */
  async whileLocked<Result>(signal: AbortSignal, action: () => Promise<Result>): Promise<Result> {
    const { lock } = (await import('proper-lockfile')).default;
    makeFolder(dirname(this.#path));
    for (;;) {
      // A lock is taken from a holder that was suspended, which can then only go on.
      const release = await lock(this.#path, { realpath: false, stale: STALE_LOCK_MS, onCompromised() {} }).catch(
        (error) => {
          if (codeOf(error) !== 'ELOCKED') throw error;
        },
      );
      if (release) return action().finally(() => release().catch(() => {}));
      await sleep(LOCK_POLL_MS, undefined, { signal });
    }
  }
}
