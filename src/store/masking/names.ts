// Tells by its name, and by its look, whether a value is a credential.

/** Every name that tells of a secret contains one of these stems. */
export const NAME_STEMS =
  'token|secret|pass|pwd|key|credential|auth|cookie|bearer|hook|mnemonic|signature|jwt|salt|(?:pin|pat|otp|sig|pw)(?![a-z])';
export const ANY_STEM = new RegExp(NAME_STEMS, 'i');

// These patterns are tested on a name in lower case, with `-` between its words.
const PASSWORD = /(?:secrets?|passw(?:or)?d|pass-?phrase|mnemonic|(?:^|-)(?:pass|pwd?|pin|otp)|(?:db|ssh)pass)$/;
const CREDENTIAL = /(?:token|credentials?|authorization|bearer|cookies?|webhook(?:-ur[li])?|(?:^|-)(?:auth|jwt))$/;
const KEY =
  /(?:api|access|private|proxy|secret|account|master|signing|encryption|license|subscription|client|app|auth|service|admin|shared|session)-?keys?$/;
const WEAK_ENDING = /(?:^|-)(?:key|pat|sig|signature|salt)$/;
const SAME_VALUE =
  /(?:-?\d+|-(?:value|string|hash|confirm(?:ation)?|base(?:-?64)?|b64|data|prod(?:uction)?|staging|dev|test|live|local|old|new))+$/;
/** Matches the names of tokens that are no secrets, such as a place in a list or a part of a text. */
const NO_SECRET_TOKEN =
  /(?:^|-)(?:page|paging|pagination|next|prev(?:ious)?|continuation|cursor|progress|sync|resume|cancel(?:lation)?|idempotency|max|min|per|stop|first|last|start|end|eos|bos|pad|unk)-?token$/;
const NO_SECRET_KEY = /(?:^|-)(?:public|pub|primary|foreign|sort|partition|cache|idempotency|project|hot)-key$/;
/** The last word of a variable that says something about a secret, as in `TOKEN_FILE`. */
const DESCRIPTION =
  /(?:^|-)(?:file|path|dir|folder|root|home|url|uri|host|hostname|port|endpoint|domain|name|user|username|email|id|ids|type|kind|mode|method|provider|scheme|header|prefix|pattern|regex|re|count|length|len|size|limit|max|min|budget|usage|expiry|expires|expiration|ttl|timeout|at|in|ms|seconds|enabled|disabled|required|policy|scopes?|sock|var|env|error|model|region|zone|version|lang|locale|tz|term|branch|sha|commit|project|bucket|accept|agent|encoding|language|origin|options|opts|flags|level|parent|run|db)$/;

/** What code and docs put where a secret would be. */
const STAND_IN =
  /^(?:\$\{.*\}|\$\(.*\)|\$[A-Z_][A-Z_\d]*|\$[a-z_]+|\$\d|\$env:\w+|\{\{.*\}\}|\{[\w.]*\}|<[\w -]+>|%\w+%|%\(?\w*\)?s|\[[\w -]*\]|[*•._…-]+|[xX]{3,}|[~^>=]*\d+\.\d+\.\d+)$/;
const KEYWORD =
  /^(?:true|false|yes|no|on|off|null|none|nil|undefined|string|str|text|bytes|int|number|boolean|bool|any|unknown|object|required|optional|missing|invalid|expired|enabled|disabled|default|basic|bearer|oauth2?|include|omit|same-origin|redacted|inherit)$/i;
const NAME_WORDS =
  /^(?:(?:access|refresh|auth|api|id|user|client|new|old|db|private|token|secret|key|password|passwd|credentials?)-?)+$/;

/** A shorter value may be anywhere by chance. */
export const MIN_REPEATED_LENGTH = 6;
export const MIN_SHORT_LENGTH = 4;

/** Whether a short value, such as `x7Q!`, would not stand in a text by chance, as a word or a number would. */
export function isShortButDistinct(value: string): boolean {
  const isShort = value.length >= MIN_SHORT_LENGTH && value.length < MIN_REPEATED_LENGTH;
  return isShort && /[a-z]/i.test(value) && /[^A-Za-z_./-]|[a-z][A-Z]/.test(value) && !/\s/.test(value);
}

function wordsOf(name: string): string {
  return name
    .slice(-64)
    .replace(/(?<=[a-z\d])(?=[A-Z])|[_. /]+/g, '-')
    .toLowerCase();
}

export function isPasswordName(name: string): boolean {
  return PASSWORD.test(wordsOf(name).replace(SAME_VALUE, '')) && !/^(?:PWD|pwd)$/.test(name);
}

/**
 * Whether even a short number is a secret under this name. Under a name that may count things it is none, as in `pass:
 * 120`.
 */
export function hidesShortNumbers(name: string): boolean {
  const words = wordsOf(name).replace(SAME_VALUE, '');
  return /(?:passw(?:or)?d|pass-?phrase|secret|api-?key)$/.test(words) || /^[A-Z\d]+_[A-Z\d_]+(?<!PIN)$/.test(name);
}

/** Whether the name of a key, a variable or a header says that its value is a secret. */
export function isTellingName(name: string): boolean {
  if (!ANY_STEM.test(name)) return false;
  const words = wordsOf(name).replace(SAME_VALUE, '');
  if (NO_SECRET_TOKEN.test(words) || NO_SECRET_KEY.test(words) || /^-*no-/.test(words)) return false;
  if (isPasswordName(name) || CREDENTIAL.test(words) || KEY.test(words)) return true;
  const isVariable = /^(?:[A-Z\d_]+|[Xx]-[\w-]+)$/.test(name) && words.includes('-');
  if (!isVariable || DESCRIPTION.test(words)) return false;
  // This covers names such as `STRIPE_KEY` and `API_KEY_STAGING`.
  return WEAK_ENDING.test(words) || /(?:^|-)(?:token|secret|passw(?:or)?d|api-?key)-/.test(words);
}

/**
 * Whether the name of a flag or of a URL's parameter says that its value is a secret. There `key` and `sig` say enough.
 */
export function isTellingOption(name: string): boolean {
  if (!ANY_STEM.test(name) || name.startsWith('--no-')) return false;
  return isTellingName(name.replace(/^-+/, '')) || WEAK_ENDING.test(wordsOf(name)) || wordsOf(name) === 'pwd';
}

/** Whether a value looks like a key, under a name such as `openai_key` that says too little by itself. */
export function isRandomKey(name: string, value: string): boolean {
  const isRandom =
    /^[\w+/=-]{16,200}$/.test(value) && /[A-Za-z\d]{12}/.test(value) && /\d/.test(value) && /[a-z]/i.test(value);
  return isRandom && wordsOf(name).endsWith('-key') && !NO_SECRET_KEY.test(wordsOf(name));
}

export function isStandIn(value: string): boolean {
  return value.trim() === '' || STAND_IN.test(value) || KEYWORD.test(value);
}

/** Whether a value is itself a name such as `accessToken`, which in code is a variable and no secret. */
export function isNameOfSecret(value: string): boolean {
  return value.length < 64 && NAME_WORDS.test(wordsOf(value));
}

/** Whether a variable or a header holds a credential, and not a setting such as `production` or a folder. */
export function isCredential(name: string, value: string): boolean {
  if (/^(?:~?\/|\.\.?\/|[A-Za-z]:\\)[\w@. /\\:-]*$/.test(value) && !isOpaque(value)) return false;
  if (isTellingName(name)) return true;
  if (DESCRIPTION.test(wordsOf(name)) || /^(?:LC_|npm_)/.test(name) || value.length < 12) return false;
  const isAddress = /\s|:\/\/|^[\w.@+-]+\.[a-z]{2,}(?::\d+)?$|^~?\/|^[[{]/.test(value);
  return !isAddress && (isOpaque(value) || (/\d/.test(value) && /[a-z]/i.test(value)));
}

function isOpaque(value: string): boolean {
  return (value.match(/[a-z\d][A-Z]/g)?.length ?? 0) >= 3;
}
