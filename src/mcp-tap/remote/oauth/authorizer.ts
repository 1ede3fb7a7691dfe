import type { RemoteTapOptions } from '../../../shim/options.js';
import { maskUrl } from '../../../store/masking/command-lines.js';
import { messageOf } from '../../../text/errors.js';
import { commandLine, excerpt } from '../../../text/text.js';
import type { Refusal } from '../responses.js';
import type { Secrets } from '../secrets.js';
import type { Settings } from '../settings.js';
import { TokenFile } from './token-file.js';

/** Keeps a tap supplied with an access token. The OAuth client is loaded only once a server asks for one. */
export class Authorizer {
  token: string | undefined;
  readonly #options: RemoteTapOptions;
  readonly #settings: Settings;
  readonly #secrets: Secrets;
  readonly #file: TokenFile;
  readonly #closed = new AbortController();
  #underWay: { done: Promise<boolean>; mayAskUser: boolean } | undefined;
  #isAskingUser = false;

  constructor(options: RemoteTapOptions, settings: Settings, secrets: Secrets) {
    this.#options = options;
    this.#settings = settings;
    this.#secrets = secrets;
    this.#file = new TokenFile(settings.url, options.name, settings.oauth.clientId);
    this.#takeSavedToken();
  }

  mayHelp({ status, response }: Refusal): boolean {
    const lacksScope = status === 403 && /\binsufficient_scope\b/.test(response.headers.get('www-authenticate') ?? '');
    return !this.#closed.signal.aborted && (status === 401 || lacksScope);
  }

  /** Resolves to true for a token that is new, and to false for one that another request or tap had got already. */
  async replace(refused: string | undefined, refusal: Refusal, mayAskUser: boolean): Promise<boolean> {
    // Requests that are refused together share one sign-in, and also its failure.
    while (this.#underWay) {
      const other = this.#underWay;
      await other.done.catch((error) => {
        if (other.mayAskUser) throw error;
      });
    }
    if (this.token !== refused) return false;
    const done = this.#file
      .whileLocked(this.#closed.signal, () => this.#renew(refused, refusal, mayAskUser))
      .catch((error) => {
        const problem = `the sign-in to ${this.#settings.url.host} failed: ${excerpt(this.#secrets.maskIn(messageOf(error)), 400)}`;
        throw new Error(`HTTP ${refusal.status}, and ${problem}. ${this.#advice}`);
      })
      .finally(() => {
        this.#underWay = undefined;
      });
    this.#underWay = { done, mayAskUser };
    return done;
  }

  stillRefused({ status, body }: Refusal): Error {
    const reason = excerpt(this.#secrets.maskIn(body.toString()), 400);
    return new Error(`HTTP ${status} even with a new token${reason && ` (${reason})`}. ${this.#advice}`);
  }

  signInAnew(challenge: Response | undefined): Promise<void> {
    const { signal } = this.#closed;
    return this.#file.whileLocked(signal, async () => (await this.#grants(challenge)).askUser(signal));
  }

  /** What to tell a user whose host gives up now, if the tap is waiting for them. */
  get unfinished(): string | undefined {
    if (!this.#isAskingUser) return undefined;
    return `the host stopped the tap before the sign-in to ${this.#settings.url.host} was finished. ${this.#advice}`;
  }

  /** Stops waiting for the user. A refresh is waited for, since its answer may hold the only refresh token that is still good. */
  async close(): Promise<void> {
    this.#closed.abort();
    await this.#underWay?.done.catch(() => {});
  }

  async #renew(refused: string | undefined, { status, response }: Refusal, mayAskUser: boolean): Promise<boolean> {
    this.#takeSavedToken();
    if (this.token !== undefined && this.token !== refused) return false;
    const grants = await this.#grants(response);
    // A refresh cannot widen a scope.
    if (status !== 401 || !(await grants.refresh())) {
      if (!mayAskUser) throw new Error('it needs the user');
      this.#isAskingUser = true;
      await grants.askUser(this.#closed.signal).finally(() => {
        this.#isAskingUser = false;
      });
    }
    this.#takeSavedToken();
    return true;
  }

  async #grants(challenge: Response | undefined) {
    const { Grants } = await import('./grants.js');
    return new Grants(this.#settings, this.#file, challenge);
  }

  #takeSavedToken(): void {
    const { tokens, client } = this.#file.read();
    this.#secrets.add(tokens?.access_token, tokens?.refresh_token, tokens?.id_token, client?.client_secret);
    this.token = tokens?.access_token;
  }

  get #advice(): string {
    const { url, name } = this.#options;
    const words = [
      'mcp-tap',
      ...(name ? [`--name=${name}`] : []),
      ...(url ? ['--url', maskUrl(url)] : []),
      '--sign-in',
    ];
    const { headers, oauth } = this.#settings;
    const hasVariables = !url || Object.keys(headers).length > 0 || Object.values(oauth).some(Boolean);
    return (
      `To sign in, run this in a terminal${hasVariables ? ", with the entry's TAPS_ variables" : ''}: ${commandLine(words)} . ` +
      'If the server takes a key instead, set TAPS_HEADER_1; if it needs a registered client, TAPS_OAUTH_CLIENT_ID.'
    );
  }
}
