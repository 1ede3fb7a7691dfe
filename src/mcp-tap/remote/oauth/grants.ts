import {
  auth,
  computeScopeUnion,
  extractWWWAuthenticateParams,
  type FetchLike,
  type OAuthClientProvider,
  type OAuthDiscoveryState,
} from '@modelcontextprotocol/client';
import { unlessAborted, within } from '../../../os/waits.js';
import { parseUrl } from '../../../os/web/address.js';
import { openBrowser } from '../../../os/web/open-browser.js';
import { say } from '../../../shim/own-lines.js';
import { excerpt } from '../../../text/text.js';
import { fetchWithoutTimeouts } from '../network.js';
import type { Settings } from '../settings.js';
import { type Callback, listenForCallback } from './callback.js';
import type { SignIn, TokenFile } from './token-file.js';

const USER_WAIT_MINUTES = 5;
/** Other taps wait for the lock meanwhile. */
const REQUEST_TIMEOUT_MS = 30_000;

/** Gets tokens by the SDK's OAuth client, and saves them. The caller holds the file's lock. */
export class Grants {
  readonly #settings: Settings;
  readonly #file: TokenFile;
  readonly #challenge: ReturnType<typeof extractWWWAuthenticateParams>;

  constructor(settings: Settings, file: TokenFile, refusal: Response | undefined) {
    this.#settings = settings;
    this.#file = file;
    this.#challenge = refusal ? extractWWWAuthenticateParams(refusal) : {};
  }

  /** Gets a new access token with the refresh token. Returns false if the user has to sign in. */
  async refresh(): Promise<boolean> {
    const signIn = this.#file.read();
    if (!signIn.tokens?.refresh_token) return false;
    // The SDK goes on to a sign-in if the refresh fails. That one is left unfinished, and needs no page to return to.
    const provider = this.#provider(signIn, { url: 'http://127.0.0.1/callback', state: '' }, () => {});
    return (await auth(provider, this.#options(signIn)).catch(() => undefined)) === 'AUTHORIZED';
  }

  /** Registers anew each time: the port is another, and a server that has forgotten a client never sends the browser back. */
  async askUser(signal: AbortSignal): Promise<void> {
    const before = this.#file.read();
    const widened = this.#challenge.error === 'insufficient_scope';
    const scope = widened ? computeScopeUnion(before.scope, before.tokens?.scope, this.#challenge.scope) : before.scope;
    // If the host gives up on us, `--sign-in` still knows what to ask for.
    if (widened) this.#file.write({ ...before, scope });

    const callback = await listenForCallback(this.#settings.oauth.callbackPort);
    try {
      const provider = this.#provider({ scope }, callback, (page) => this.#show(page));
      await auth(provider, this.#options({ scope }));
      const query = await within(USER_WAIT_MINUTES * 60_000, unlessAborted(signal, callback.returned));
      if (!query) throw new Error(`nobody finished it within ${USER_WAIT_MINUTES} minutes`);
      const authorizationCode = query.get('code');
      const reason = [query.get('error'), query.get('error_description')].filter(Boolean).join(': ');
      if (!authorizationCode) throw new Error(`access was refused (${excerpt(reason || 'no reason was given')})`);
      await auth(provider, { ...this.#options({ scope }), authorizationCode, iss: query.get('iss') ?? undefined });
    } finally {
      await callback.close();
    }
  }

  #show(page: URL): void {
    // The server chooses this address, and the system would open a file or start a program just as well.
    if (!parseUrl(page.href)) throw new Error(`the page for it is no web address: ${excerpt(page.href)}`);
    say('mcp', `sign in to ${this.#settings.url.host} in your browser: ${page.href}`);
    openBrowser(page.href);
  }

  #options({ scope }: SignIn): Parameters<typeof auth>[1] {
    const { url, headers, oauth } = this.#settings;
    const fetchFn: FetchLike = (address, init) => {
      const target = new URL(address);
      // A gateway before the server may want the user's headers here too. No other origin gets them, even by a redirect.
      const isOwn = target.origin === url.origin && Object.keys(headers).length > 0;
      const all = { ...(isOwn ? headers : {}), ...Object.fromEntries(new Headers(init?.headers)) };
      const redirect = isOwn ? 'manual' : init?.redirect;
      return fetchWithoutTimeouts(target, {
        ...init,
        headers: all,
        redirect,
        signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
      });
    };
    const { resourceMetadataUrl, scope: asked } = this.#challenge;
    return { serverUrl: url, resourceMetadataUrl, scope: computeScopeUnion(oauth.scope ?? asked, scope), fetchFn };
  }

  /** Nothing is saved before there are tokens, so a sign-in that fails leaves the last one as it was. */
  #provider(start: SignIn, callback: Pick<Callback, 'url' | 'state'>, show: (page: URL) => void): OAuthClientProvider {
    const { clientId, clientSecret } = this.#settings.oauth;
    let { client, tokens } = start;
    let verifier = '';
    let discovery: OAuthDiscoveryState | undefined;
    return {
      redirectUrl: callback.url,
      clientMetadata: {
        client_name: 'agent-taps',
        redirect_uris: [callback.url],
        grant_types: ['authorization_code', 'refresh_token'],
        response_types: ['code'],
        token_endpoint_auth_method: 'none',
      },
      // Its warnings may quote a response that holds a token.
      sdkLogger: {},
      state: () => callback.state,
      clientInformation: (context) =>
        clientId ? { client_id: clientId, client_secret: clientSecret, issuer: context?.issuer } : client,
      saveClientInformation(registered) {
        if (!clientId) client = registered;
      },
      tokens: () => tokens,
      saveTokens: (granted) => {
        tokens = granted;
        this.#file.write({ client, tokens, scope: start.scope });
      },
      redirectToAuthorization: show,
      codeVerifier: () => verifier,
      saveCodeVerifier(value) {
        verifier = value;
      },
      discoveryState: () => discovery,
      saveDiscoveryState(value) {
        discovery = value;
      },
    };
  }
}
