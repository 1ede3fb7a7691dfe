import { MASK } from '../model/masks.js';
import { LAUNCHERS } from '../model/program-names.js';

/** The `c` is what `shortName` leaves of the `/c` of `cmd`. */
const LAUNCHER = new RegExp(`^(?:${LAUNCHERS}|run|exec|dlx|c)$`, 'i');
const SAYS_NOTHING = /^(?:index|main|cli|dist|build|lib|src|bin|out|\.{0,2})$/i;

/** A name for a connection that was given none: `npx -y @scope/server-git@1 .` is `server-git`. */
export function nameFromCommand(command: string[]): string {
  const names = command.filter((word) => !word.startsWith('-') && !word.includes(MASK)).map(shortName);
  return (names.find((name) => name !== '' && !LAUNCHER.test(name)) ?? names[0] ?? '').slice(0, 40) || 'tap';
}

/** A name for an HTTP server that was given none. Its path may hold a credential, so only the host counts. */
export function nameFromUrl({ hostname }: URL): string {
  return hostname.replace(/[^\w.-]+/g, '-').replace(/^-|-$/g, '');
}

/** A new run's name ends in enough random letters that two runs in one database do not get the same one. */
export function newRunName(name: string): string {
  return `${name}-${randomText(8)}`;
}

/** The key of each journal of this process holds this tag, so that the watchdog can find them. */
export const PROCESS_TAG = randomText(8);

/** Keys sort by time. */
export function newJournalKey(at: number): string {
  return `${Math.floor(at * 1000)
    .toString(36)
    .padStart(11, '0')}-${PROCESS_TAG}${randomText(4)}`;
}

function shortName(word: string): string {
  if (/[\s=(]/.test(word.split(/[/\\]/).at(-1) ?? '')) return '';
  const parts = word
    .split(/[/\\]/)
    .map((part) => part.replace(/(?<=.)@.*$|\.(?:[cm]?[jt]s|py|sh|rb|jar|dll|exe|cmd|bat)$/i, ''));
  const name = parts.findLast((part) => !SAYS_NOTHING.test(part)) ?? parts.at(-1) ?? '';
  return name.replace(/[^\w.\u00c0-\uffff-]+/g, '-').replace(/^[-.]+/, '');
}

function randomText(length: number): string {
  return Array.from({ length }, () => Math.floor(Math.random() * 36).toString(36)).join('');
}
