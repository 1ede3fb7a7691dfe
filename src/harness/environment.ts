import { setAsideName } from '../shim/child-environment.js';
import { canUseLauncher } from '../shim/tap-command.js';
import { AgentError } from './agent-error.js';

/** The variables that a text may refer to, and what a message calls its owner. */
export interface Scope {
  variables: Record<string, string | undefined>;
  owner: string;
}

const INHERITED =
  process.platform === 'win32'
    ? 'APPDATA COMSPEC HOMEDRIVE HOMEPATH LOCALAPPDATA PATH PATHEXT PROGRAMDATA PROGRAMFILES SYSTEMDRIVE SYSTEMROOT TEMP TMP USERNAME USERPROFILE WINDIR'
    : 'HOME LANG LC_ALL LOGNAME PATH SHELL TERM TMPDIR USER';

const REFERENCE = /\$(\$?)\{([A-Za-z_]\w*)(?::-([^}]*))?\}/g;

/** What a program needs to find its tools and its own settings, and none of the caller's secrets. */
export function minimalEnvironment(): Record<string, string> {
  const present = INHERITED.split(' ').filter((name) => process.env[name] !== undefined);
  return Object.fromEntries(present.map((name) => [name, process.env[name] ?? '']));
}

/** Where no launcher keeps Node's variables from the agent's tap, they are set aside here. */
export function environmentOfTap(env: Record<string, string>): Record<string, string> {
  if (canUseLauncher(Object.keys(env))) return env;
  return Object.fromEntries(Object.entries(env).map(([name, value]) => [setAsideName(name), value]));
}

/** Fills in `${NAME}` and `${NAME:-default}`. A doubled dollar keeps the text as it is. */
export function expand(text: string, { variables, owner }: Scope): string {
  return text.replace(REFERENCE, (whole, escaped: string, name: string, fallback: string | undefined) => {
    if (escaped) return whole.slice(1);
    const own = Object.hasOwn(variables, name) ? variables[name] : undefined;
    const value = fallback === undefined ? own : own || fallback;
    if (value === undefined)
      throw new AgentError('UNSET_VARIABLE', `The variable ${name} is not set; ${owner} uses it.`);
    return value;
  });
}

export function expandValues(values: Record<string, string> | undefined, scope: Scope): Record<string, string> {
  return Object.fromEntries(Object.entries(values ?? {}).map(([name, value]) => [name, expand(value, scope)]));
}

export function expandWord(word: string, scope: Scope): string {
  return word.replace(REFERENCE, (whole, _escaped, name: string) =>
    isOursInWords(name) ? expand(whole, scope) : whole,
  );
}

/** The word that `expandWord` turns back into this one. */
export function escapeWord(word: string): string {
  return word.replace(REFERENCE, (whole, _escaped, name: string) => (isOursInWords(name) ? `$${whole}` : whole));
}

/** A word of a command line may be a script with variables of its own, so only names in capitals are ours. */
function isOursInWords(name: string): boolean {
  return name === name.toUpperCase();
}
