// The rule sets that are kept up, such as secretlint's, are asynchronous and need Node 22. These must also serve a tap's
// start-up, which loads no library.
import type { Secret } from './secret.js';

type Shape = [prefix: string, rest: string];

const ALPHANUMERIC = '[A-Za-z0-9]';
const URL_SAFE = '[\\w-]';

/** `{n,}` would make V8 keep a backtracking entry for each character, and overflow on a very long word. */
const atLeast = (count: number, character: string): string => `${character}{${count}}${character}*`;

/** These shapes match or fail within a few characters, so they may start anywhere in a name such as `MY_ghp_…`. */
const PREFIXED: Shape[] = [
  ['[sr]k_(?:live|test)_', atLeast(16, '\\w')],
  ['whsec_', atLeast(24, ALPHANUMERIC)],
  ['(?:gh[pousr]|github_pat)_', atLeast(20, '\\w')],
  ['gl(?:pat|ptt|rt|dt)-', atLeast(20, URL_SAFE)],
  ['(?:xox[abeprs]|xapp-\\d)-', atLeast(10, URL_SAFE)],
  ['(?:AIza|ya29\\.)', atLeast(30, URL_SAFE)],
  ['GOCSPX-', atLeast(24, URL_SAFE)],
  ['A[KS]IA', '[A-Z0-9]{16}(?![A-Za-z0-9])'],
  ['(?:npm_|hf_|gsk_|xai-|pplx-|r8_|do[opr]_v1_|shp(?:at|ca|pa|ss)_|lin_api_|ntn_|sbp_)', atLeast(30, ALPHANUMERIC)],
  ['pypi-', `AgE${atLeast(50, URL_SAFE)}`],
  [
    '(?:dckr_pat_|hv[sb]\\.|figd_|tvly-|pcsk_|lsv2_(?:pt|sk)_|sb_secret_|gl(?:c|sa)_|sntry[su]_)',
    atLeast(24, URL_SAFE),
  ],
  [
    '(?:ATATT3|PMAK-|NRAK-|dp\\.(?:pt|st|sa)\\.|AGE-SECRET-KEY-|tskey-|pscale_(?:tkn|pw)_|sq0(?:atp|csp)-)',
    atLeast(22, URL_SAFE),
  ],
  ['SG\\.', `${URL_SAFE}{22}\\.${URL_SAFE}{43}`],
];

/** These shapes may read a whole word and then fail, so they are tried only once in each word. */
const WHOLE_WORDS: Shape[] = [
  ['sk-', `(?=${URL_SAFE}*(?:[A-Z]|\\w{20}))${atLeast(20, URL_SAFE)}`],
  ['eyJ', `${atLeast(8, URL_SAFE)}\\.eyJ${atLeast(4, URL_SAFE)}\\.${URL_SAFE}*`],
];

/** Matches an escape: of JSON within a JSON string, of a URL, or of a terminal's colour. */
const ESCAPE = '\\\\[bfnrt]|\\\\u[\\da-fA-F]{4}|%[\\da-fA-F]{2}|\\[[\\d;]{0,20}m';

/** A token starts a word, or follows an escape. That is checked after its prefix, which is far quicker to search for. */
function patterns(shapes: Shape[], wordCharacter: string): string[] {
  return shapes.map(([prefix, rest]) => `${prefix}(?<=(?:(?<!${wordCharacter})|${ESCAPE})${prefix})${rest}`);
}

/** No shape allows a shorter token than Slack's. */
const MIN_TOKEN_LENGTH = 15;

/** Most prefixes end in a sign, and looking back from each sign is several times quicker than looking for all of them. */
export const SIGN_OF_TOKEN = `[_.-](?<=${[...PREFIXED, ...WHOLE_WORDS].map(([prefix]) => prefix).join('|')})|AIza|A[KS]IA|ATATT3|eyJ`;

let anyPrefix: RegExp | undefined;
let anyToken: RegExp | undefined;

/** Shapes that their issuers chose so that a leak can be found. Finding them takes linear time. */
export function* tokensIn(text: string): Generator<Secret> {
  if (!mayHoldToken(text)) return;
  anyToken ??= new RegExp([...patterns(PREFIXED, ALPHANUMERIC), ...patterns(WHOLE_WORDS, URL_SAFE)].join('|'), 'g');
  for (const { index, 0: token } of text.matchAll(anyToken))
    yield { start: index, end: index + token.length, kind: 'token' };
}

export function isToken(text: string): boolean {
  const [first] = tokensIn(text);
  return first?.start === 0 && first.end === text.length;
}

/**
 * A quick test for a token. It compiles in a tenth of the time of the shapes, which spares most taps a millisecond at
 * their start.
 */
export function mayHoldToken(text: string): boolean {
  if (text.length < MIN_TOKEN_LENGTH) return false;
  anyPrefix ??= new RegExp(SIGN_OF_TOKEN);
  return anyPrefix.test(text);
}
