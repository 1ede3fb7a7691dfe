// Picks, of the values that were masked, those that are also looked for elsewhere.
import { hasMask } from '../../model/masks.js';
import { secretsInServerArgument } from './command-lines.js';
import { KnownSecrets } from './known-secrets.js';
import { withoutScheme } from './named-values.js';
import { isCredential, isTellingName } from './names.js';
import type { Secret } from './secret.js';
import { type Search, secretsInText } from './texts.js';

/** These are also the names of programs and users. */
const DEFAULT_PASSWORD =
  /^(?:postgres(?:ql)?|mariadb|mongo(?:db)?|rabbitmq|elastic|docker|example|default|localhost|testing|development|production)$/i;
const INSIDE: Search = { level: 'outgoing', known: new KnownSecrets(), redacted: [] };
const MAX_LENGTH = 16_384;

/** The value itself, unless it is a mere setting, and the credentials within it, such as the password of a URL. */
export function credentialsOf(secret: Secret, text: string): string[] {
  const whole = secret.value ?? text.slice(secret.start, secret.end);
  if (secret.isGuess || whole.length > MAX_LENGTH) return [];
  const value = whole.slice(withoutScheme({ ...secret, start: 0, end: whole.length }, whole).start).trim();
  const inner = secret.kind === 'named value' && /[\s:=@]/.test(value) ? secretsInText(value, INSIDE) : [];
  const isCookie = /cookie$/i.test(secret.setting ?? '');
  return [
    ...(secret.setting === undefined || isCredential(secret.setting, value) ? [value] : []),
    ...inner.flatMap((one) => (one.isGuess ? [] : (one.value ?? value.slice(one.start, one.end)))),
    ...secretOfBasicLogin(whole),
    ...(isCookie ? (value.match(/(?<==)[^\s;]{12,}/g) ?? []) : []),
  ].filter((one) => !hasMask(one) && !DEFAULT_PASSWORD.test(one));
}

/** A server decodes a login before it repeats it. With no password, the user's name is the key. */
function secretOfBasicLogin(header: string): string[] {
  const encoded = /^Basic +([\w+/]+=*)$/i.exec(header)?.[1];
  const [, user, password] = (encoded && /^([^:]*):(.*)$/.exec(Buffer.from(encoded, 'base64').toString())) || [];
  return [password || user || []].flat();
}

export function credentialsInCommand(words: string[]): string[] {
  return words.flatMap((word, index) =>
    secretsInServerArgument(word, words[index - 1] ?? '').flatMap((secret) => credentialsOf(secret, word)),
  );
}

/** The credentials in a table of variables or headers. */
export function credentialsInTable(table: [name: string, value: string][]): string[] {
  return table.flatMap(([setting, value]) =>
    credentialsOf({ start: 0, end: value.length, kind: 'named value', setting }, value),
  );
}

/** A whole environment has many opaque values, such as a commit's id, so here only a telling name or a login counts. */
export function credentialsInEnvironment(table: [name: string, value: string][]): string[] {
  return credentialsInTable(table.filter(([name, value]) => isTellingName(name) || /:\/\/.*@/.test(value)));
}

/** A value that is also part of a name or a folder is in the open, and masking it there would only spoil the evidence. */
export function isInLabels(value: string, labels: Iterable<string>): boolean {
  for (const label of labels) if (label.includes(value)) return true;
  return false;
}
