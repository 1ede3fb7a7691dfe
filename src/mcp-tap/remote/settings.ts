import { unescape as percentDecoded } from 'node:querystring';
import type { Protocol } from '../../protocol/frame.js';
import type { RemoteTapOptions } from '../../shim/options.js';
import { maskUrl } from '../../store/masking/command-lines.js';
import { TapsError } from '../../text/errors.js';
import { excerpt } from '../../text/text.js';

/** What a tap takes from its environment, since other users can read its command line. */
export interface Settings {
  /** The URL has no user and no password, since those are sent among the headers. */
  url: URL;
  /** The headers' names are in lower case. */
  headers: Record<string, string>;
  /** This is false if the user gave a credential, since a refusal then means that the credential is wrong. */
  maySignIn: boolean;
  oauth: { clientId?: string; clientSecret?: string; callbackPort?: number; scope?: string };
}

const SCHEMES = { mcp: ['http:', 'https:'], acp: ['http:', 'https:', 'ws:', 'wss:'] };
const HEADER = /^\s*([\w!#$%&'*+.^`|~-]+)[ \t]*:([\t -~\u0080-\u00ff]*)\s*$/;

export function readSettings(protocol: Protocol, options: RemoteTapOptions, env = process.env): Settings {
  const address = options.url ?? env.TAPS_URL;
  if (!address) throw new TapsError('USAGE', `--${options.mode} needs --url, or the variable TAPS_URL`);
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (!url || !SCHEMES[protocol].includes(url.protocol)) {
    const given = options.url === undefined ? 'TAPS_URL' : `the URL "${excerpt(maskUrl(address))}"`;
    throw new TapsError('USAGE', `${given} must start with ${SCHEMES[protocol].map((one) => `${one}//`).join(' or ')}`);
  }
  const headers = readHeaders(env);
  if (url.username || url.password)
    headers.authorization ??= `Basic ${Buffer.from(percentDecoded(`${url.username}:${url.password}`)).toString('base64')}`;
  if (env.TAPS_OAUTH && env.TAPS_OAUTH !== 'off')
    throw new TapsError('USAGE', `TAPS_OAUTH can only be "off", not "${excerpt(env.TAPS_OAUTH)}"`);
  return {
    url: Object.assign(url, { username: '', password: '', hash: '' }),
    headers,
    maySignIn: !headers.authorization && !env.TAPS_OAUTH,
    oauth: readOAuth(env),
  };
}

/** A gap in the numbers loses no header. An error never quotes a value. */
function readHeaders(env: NodeJS.ProcessEnv): Record<string, string> {
  const headers = new Headers();
  const add = (subject: string, line: string): void => headers.append(...splitHeader(subject, line));
  for (const [variable, line] of numbered(env, /^TAPS_HEADER_\d+$/)) add(variable, line);
  // These variables name other variables, for a host that passes variables on but expands no placeholder.
  for (const [variable, line] of numbered(env, /^TAPS_HEADER_FROM_\d+$/)) {
    const [name, source] = splitHeader(variable, line);
    if (env[source]?.trim()) add(`the header from ${source}`, `${name}: ${env[source]}`);
  }
  const source = env.TAPS_BEARER_FROM;
  if (source && !env[source]) throw new TapsError('USAGE', 'the variable that TAPS_BEARER_FROM names is not set');
  if (source) add(`the header from ${source}`, `Authorization: Bearer ${env[source]}`);
  return Object.fromEntries(headers);
}

function numbered(env: NodeJS.ProcessEnv, pattern: RegExp): [variable: string, value: string][] {
  return Object.entries(env)
    .flatMap(([variable, value]): [string, string][] => (value && pattern.test(variable) ? [[variable, value]] : []))
    .sort(([one], [other]) => one.localeCompare(other, 'en', { numeric: true }));
}

function splitHeader(subject: string, line: string): [name: string, value: string] {
  const [, name, value = ''] = HEADER.exec(line) ?? [];
  if (!name) throw new TapsError('USAGE', `${subject} must be "Name: value", on one line and in Latin-1`);
  return [name, value.trim()];
}

function readOAuth(env: NodeJS.ProcessEnv): Settings['oauth'] {
  const [clientId, clientSecret, port, scope] = ['CLIENT_ID', 'CLIENT_SECRET', 'CALLBACK_PORT', 'SCOPE'].map(
    (name) => env[`TAPS_OAUTH_${name}`] || undefined,
  );
  if (clientSecret && !clientId) throw new TapsError('USAGE', 'TAPS_OAUTH_CLIENT_SECRET needs TAPS_OAUTH_CLIENT_ID');
  if (port && !(/^[1-9]\d*$/.test(port) && Number(port) <= 65_535))
    throw new TapsError('USAGE', `TAPS_OAUTH_CALLBACK_PORT must be a port, not "${excerpt(port)}"`);
  return { clientId, clientSecret, callbackPort: port ? Number(port) : undefined, scope };
}
