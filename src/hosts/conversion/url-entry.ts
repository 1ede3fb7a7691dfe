import { PLACEHOLDER } from '../../shim/policy-table.js';
import { maskUrl } from '../../store/masking/command-lines.js';
import { asObject, asString, isObject, type JsonObject } from '../../text/json.js';
import { type Entry, LOCAL_TYPES } from '../entries.js';
import type { Host } from '../host-table.js';
import { Refusal } from '../splice.js';
import type { Carried, Conversion } from './convert.js';

const URL_KEYS = ['httpUrl', 'url', 'serverUrl', 'uri'];
const TYPE_KEYS = ['type', 'transport', 'transportType'];
const HEADER_KEYS = ['headers', 'http_headers'];
/** With these keys Codex names the variables that hold a token, or the values of headers. */
const [BEARER_KEY, HEADER_VARIABLES_KEY] = ['bearer_token_env_var', 'env_http_headers'];
/** Kimi's key for the first of those. It gives a server all its variables. */
const KIMI_BEARER_KEY = 'bearerTokenEnvVar';
/** Codex has the scopes of OAuth in the entry itself. */
const SCOPES_KEY = 'scopes';
const OAUTH_KEYS = ['oauth', 'auth'];

/** With `remote`, OpenCode tries both, as the tap does when it is given no transport. */
const TRANSPORTS = new Map([
  ['http', 'http'],
  ['streamablehttp', 'http'],
  ['sse', 'sse'],
  ['remote', undefined],
]);

/** The tap's variable for each OAuth key of the hosts. The keys are in lower case and without underscores. */
const OAUTH_VARIABLES = new Map([
  ['clientid', 'TAPS_OAUTH_CLIENT_ID'],
  ['clientsecret', 'TAPS_OAUTH_CLIENT_SECRET'],
  ['callbackport', 'TAPS_OAUTH_CALLBACK_PORT'],
  ['scope', 'TAPS_OAUTH_SCOPE'],
  ['scopes', 'TAPS_OAUTH_SCOPE'],
]);

/** A key that says how to connect or sign in. A host would ignore it beside a command, or refuse the file. */
const ABOUT_CONNECTING =
  /auth(?!or$)|token|header|scope|audience|account|proxy|cert|tls|ssl|socket|request|^(?:command|cmd|args)$/i;

/** What a tap needs to reach a server in the host's place. */
interface UrlEntry {
  /** The options that follow the tap's own. */
  flags: string[];
  /** `configured`: the entry speaks of OAuth. `possible`: no header of it can be a credential. */
  signIn: 'configured' | 'possible' | undefined;
  conversion(words: string[]): Conversion;
}

/** The address of an entry that the host connects to by itself. */
export function urlOf({ protocol, fields, launch }: Entry): unknown {
  const all = { ...fields, ...asObject(fields.transport) };
  const type = typeOf(all);
  if (protocol !== 'mcp' || (launch && (type === undefined || LOCAL_TYPES.includes(type)))) return undefined;
  return URL_KEYS.map((key) => all[key]).find((url) => url != null);
}

/** Refuses an entry that would mean something else behind a tap, to any of the hosts that read it. */
export function readUrlEntry(entry: Entry, hosts: Host[]): UrlEntry {
  const isNested = isObject(entry.fields.transport);
  const table = isNested ? asObject(entry.fields.transport) : entry.fields;
  const urlKey = URL_KEYS.find((key) => table[key] != null) ?? '';
  const url = asString(table[urlKey]) ?? '';
  if (!/^https?:\/\//i.test(url) && url.search(PLACEHOLDER) !== 0) throw new Refusal('its URL is not one of HTTP');
  const type = typeOf(table) ?? (urlKey === 'httpUrl' ? 'http' : undefined);
  if (type !== undefined && !TRANSPORTS.has(type))
    throw new Refusal(`its type is "${type}", and the tap speaks only Streamable HTTP and SSE`);

  const isOpenCode = type === 'remote';
  const variablesKey = isOpenCode ? 'environment' : urlKey === 'uri' ? 'envs' : 'env';
  const understood = [
    ...URL_KEYS,
    ...TYPE_KEYS,
    ...HEADER_KEYS,
    ...OAUTH_KEYS,
    BEARER_KEY,
    KIMI_BEARER_KEY,
    SCOPES_KEY,
    HEADER_VARIABLES_KEY,
    variablesKey,
  ];
  const removed = Object.keys(table).filter((key) => understood.includes(key) || ABOUT_CONNECTING.test(key));
  const beyond = isNested ? Object.keys(entry.fields).filter((key) => ABOUT_CONNECTING.test(key)) : [];
  const lost =
    removed.find((key) => !understood.includes(key) && !isEmpty(table[key])) ??
    beyond.find((key) => !isEmpty(entry.fields[key]));
  if (lost) throw new Refusal(`the tap has nothing like its "${lost}"`);

  const headers = headersIn(table, HEADER_KEYS, 'TAPS_HEADER');
  const fromVariables = [
    ...headersIn(table, [HEADER_VARIABLES_KEY], 'TAPS_HEADER_FROM'),
    ...bearerIn(table, BEARER_KEY),
  ];
  const allHeaders = [...headers, ...fromVariables, ...bearerIn(table, KIMI_BEARER_KEY)];
  const oauth = oauthOf(table);
  // A placeholder or a query may hold a secret that no pattern knows, and other users can read a command line.
  const isArgument = maskUrl(url) === url && !PLACEHOLDER.test(url) && !/[?@]/.test(url);
  const carried: Carried[] = [
    { variable: 'TAPS_URL', prefix: '', path: [urlKey], value: url, isArgument },
    ...allHeaders,
    ...oauth.carried,
    ...carriedVariables(table, variablesKey),
  ];
  for (const { title, expandsOnlyForUrls } of hosts) {
    const key = carried.find(({ value }) => expandsOnlyForUrls?.test(value))?.path.join('.');
    if (key) throw new Refusal(`${title} would treat the placeholder in its "${key}" differently for a command`);
  }

  const transport = urlKey === 'httpUrl' ? 'http' : TRANSPORTS.get(type ?? '');
  const types = TYPE_KEYS.filter((key) => typeof table[key] === 'string').map((key) => [
    key,
    isOpenCode ? 'local' : 'stdio',
  ]);
  const hasCredential = allHeaders.some(({ path }) => /auth|key|token|secret/i.test(path.join()));
  const maySignIn = !hasCredential && !oauth.fixed.TAPS_OAUTH;
  return {
    flags: [...(isArgument ? ['--url', url] : []), '--stdio', ...(transport ? ['--transport', transport] : [])],
    signIn: oauth.isConfigured ? 'configured' : maySignIn ? 'possible' : undefined,
    conversion: ([program, ...args]) => ({
      path: isNested ? [...entry.path, 'transport'] : entry.path,
      removed,
      added: {
        ...Object.fromEntries(types),
        ...(isOpenCode ? { command: [program, ...args] } : { [urlKey === 'uri' ? 'cmd' : 'command']: program, args }),
        // Codex gives a server only those of its own variables that the entry asks for.
        ...(fromVariables.length > 0 ? { env_vars: fromVariables.map(({ value }) => value) } : {}),
      },
      variablesKey,
      carried,
      fixed: oauth.fixed,
    }),
  };
}

/** An entry's own variables stay what they are. */
export function carriedVariables(table: JsonObject, key: string): Carried[] {
  return textsIn(table, key).map(({ path, value }) => ({ variable: path[1] ?? '', prefix: '', path, value }));
}

function headersIn(table: JsonObject, keys: string[], stem: string): Carried[] {
  return keys
    .flatMap((key) => textsIn(table, key))
    .map(({ path, value }, index) => ({ variable: `${stem}_${index + 1}`, prefix: `${path[1]}: `, path, value }));
}

function bearerIn(table: JsonObject, key: string): Carried[] {
  const value = table[key];
  if (isEmpty(value)) return [];
  if (typeof value !== 'string') throw new Refusal(`its "${key}" is not a text: put it in quotes`);
  return [{ variable: 'TAPS_BEARER_FROM', prefix: '', path: [key], value }];
}

function oauthOf(table: JsonObject): Pick<Conversion, 'carried' | 'fixed'> & { isConfigured: boolean } {
  const result = { carried: [] as Carried[], fixed: {} as Record<string, string>, isConfigured: false };
  if (!isEmpty(table[SCOPES_KEY])) {
    result.fixed.TAPS_OAUTH_SCOPE = [table[SCOPES_KEY]].flat().join(' ');
    result.isConfigured = true;
  }
  for (const key of OAUTH_KEYS) {
    const settings = table[key];
    const isOff = settings === false || asObject(settings).enabled === false;
    if (isOff) result.fixed.TAPS_OAUTH = 'off';
    if (isOff || settings == null) continue;
    if (!isObject(settings) && settings !== true && settings !== 'oauth')
      throw new Refusal(`the tap has nothing like its "${key}"`);
    result.isConfigured = true;
    for (const [name, value] of Object.entries(asObject(settings))) {
      const variable = OAUTH_VARIABLES.get(name.toLowerCase().replaceAll('_', ''));
      if (name === 'enabled' || isEmpty(value)) continue;
      if (!variable || isObject(value)) throw new Refusal(`the tap has nothing like its "${key}.${name}"`);
      if (typeof value === 'string') result.carried.push({ variable, prefix: '', path: [key, name], value });
      else result.fixed[variable] = [value].flat().join(' ');
    }
  }
  return result;
}

function textsIn(table: JsonObject, key: string): Pick<Carried, 'path' | 'value'>[] {
  if (!isEmpty(table[key]) && !isObject(table[key]))
    throw new Refusal(`its "${key}" is not a table of names and texts`);
  return Object.entries(asObject(table[key])).map(([name, value]) => {
    if (typeof value !== 'string') throw new Refusal(`its "${key}.${name}" is not a text: put it in quotes`);
    return { path: [key, name], value };
  });
}

function typeOf(table: JsonObject): string | undefined {
  const type = TYPE_KEYS.map((key) => asString(table[key])).find(Boolean);
  return type?.toLowerCase().replace(/[-_\s]/g, '');
}

function isEmpty(value: unknown): boolean {
  return value == null || value === '' || (typeof value === 'object' && Object.keys(value).length === 0);
}
