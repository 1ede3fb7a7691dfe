// Finds credentials in URLs and in the connection strings of databases.
import { isTellingOption } from './names.js';
import { endOfMatch, type Secret } from './secret.js';

const MAX_ADDRESS = 2048;
const PASSWORD = 'URL password';
const GO_PROTOCOL = /@(?:tcp[46]?|unix|cloudsql)\(/g;
/** Matches the password in `Server=db;Password=…`, or in `host=db password=…`. */
const PASSWORD_PAIR =
  /(?:(?<=[?&]|\w=[^;\n]{1,128}; ?|\b(?:host|user|dbname|port)=[^\s,]{1,128} )(?:password|pwd)=|\bpassword=(?=[^\s;]{1,128};[A-Z][\w ]{1,32}=))(?:"([^"\n]+)|'([^'\n]+)|\{([^}\n]{6,})(?=\};|\}$)|([^\s;&"'\\=][^\s;&"'\\]*))/gi;
const ORACLE_LOGIN = /jdbc:oracle:\w+:[\w$#]+\/([^\s@]{1,256})(?=@)/g;
const WEBHOOK =
  /(?:hooks\.slack\.com\/(?:services|workflows|triggers)|discord(?:app)?\.com\/api\/(?:v\d+\/)?webhooks|\.webhook\.office\.com\/webhookb2|hooks\.zapier\.com\/hooks\/catch)\/([\w@/-]{12,512})/g;

export function* passwordsInAddresses(text: string): Generator<Secret> {
  if (text.includes('@')) {
    for (const { index, 1: rest = '' } of text.matchAll(/:\/\/(?=((?:(?!:\/\/)[^\s"<>`]){3,2048}))/g)) {
      const isWeb = /(?:https?|wss?|file)$/i.test(text.slice(Math.max(0, index - 5), index));
      const [start, end] = passwordInUrl(rest, isWeb) ?? [];
      if (start !== undefined && end !== undefined)
        yield { start: index + 3 + start, end: index + 3 + end, kind: PASSWORD };
    }
    for (const match of text.matchAll(ORACLE_LOGIN)) yield endOfMatch(match, PASSWORD);
    for (const { index } of text.matchAll(GO_PROTOCOL)) {
      const before = text.slice(Math.max(0, index - 256), index);
      const password = /(?:^|[\s"'=]|:\/\/)[\w.-]*:(?!\/\/)([^\s"']+)$/.exec(before)?.[1];
      if (password) yield { start: index - password.length, end: index, kind: PASSWORD };
    }
  }
  if (/(?:password|pwd)=/i.test(text))
    for (const match of text.matchAll(PASSWORD_PAIR)) yield endOfMatch(match, PASSWORD);
}

/** Parameters that are named like a secret, and the paths of webhooks. */
export function* secretsInQueries(text: string): Generator<Secret> {
  for (const match of text.matchAll(/[?&#;]([\w.-]{1,64})=([^\s?&#;"'<>\\]+)/g))
    if (isTellingOption(match[1] ?? '')) yield endOfMatch(match, 'named value');
  if (text.includes('hook')) for (const match of text.matchAll(WEBHOOK)) yield endOfMatch(match, 'named value');
}

/** The keys in a server's address. A hosted server has its key in the path, or as a query with no `=`. */
export function* keysInAddress(address: string): Generator<Secret> {
  const start = /^(?:https?:\/\/[^/\s]*)?(?=\/)/i.exec(address)?.[0].length;
  if (start === undefined || /\s/.test(address)) return;
  for (const match of address.slice(0, MAX_ADDRESS).matchAll(/[/?]([\w%+-]{20,}={0,2})(?=[/?#]|$)/g)) {
    const isKey = /[A-Za-z\d]{12}/.test(match[0]) && /\d|[a-z][A-Z].*[a-z][A-Z].*[a-z][A-Z]/.test(match[0]);
    if (isKey && match.index >= start) yield endOfMatch(match, 'named value');
  }
}

/** Finds the password in what follows a URL's `://`. People leave `/`, `#`, `?` and `@` in a password as they are. */
function passwordInUrl(rest: string, isWeb: boolean): [start: number, end: number] | undefined {
  const authority = rest.split(/[/?#]/, 1)[0] ?? '';
  const colon = authority.indexOf(':');
  let at = authority.lastIndexOf('@');
  const hasHost = at !== -1 && /[.:]|^localhost$/.test(authority.slice(at + 1));
  const hasPort = /^(?:\[.*\]|[^:@]*)(?::(?:\d*|\$?\{.*|\$\w+|%\w|[A-Z_]+))?$/.test(authority);
  // An address on the web may have a port, and then an @ in its path.
  const isWebAddress = isWeb && (hasHost || (hasPort && !/^(?!localhost)[\w-]+:\d+\/[^/@]+@[\w-]+\.\w/.test(rest)));
  if (colon !== -1 && !isWebAddress) {
    const [path = ''] = rest.slice(0, MAX_ADDRESS).split(/[?&][\w.-]+=/, 1);
    at = Math.max(at, path.search(/(?<!\/)@[\w[][^@]*$/));
  }
  if (at === -1) return undefined;
  const user = colon === -1 || colon > at ? at : colon;
  // A long "user name" is a token in its place.
  const start = user >= 20 && /^[\w%.~+=-]+$/.test(rest.slice(0, user)) ? 0 : user + 1;
  return start < at ? [start, at] : undefined;
}
