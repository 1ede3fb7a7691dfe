import { randomUUID } from 'node:crypto';
import { readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, resolve } from 'node:path';
import { makeFolder } from '../os/paths.js';
import type { Machine } from '../shim/machine.js';
import { BUNDLED_LAUNCHER, canUseLauncher, SHELL } from '../shim/tap-command.js';
import { attempt, messageOf, TapsError } from '../text/errors.js';
import { type Entry, variablesOf } from './entries.js';
import type { Config } from './find-configs.js';
import type { FoundTap } from './find-tap.js';

/**
 * Runs the launcher if it is there, and otherwise the command after `--`. It names no variable, since Zed would
 * translate that for Nushell, and has no single quote, backslash or `!`, which shells read in different ways.
 */
export const LAUNCHER_OR_COMMAND = [
  'test -r "$0" && . "$0"',
  'until test "$1" = --; do shift || exit; done',
  'shift',
  '(echo "agent-taps: not recording, since it is not installed here." >&2)',
  'exec "$@"',
].join('; ');

/** The words that go before Node in an entry. None where no shell can stand before a tap. */
export function launcherWords(entry: Entry, { host, places }: Config, machine: Machine): string[] {
  if (!canUseLauncher(Object.keys(variablesOf(entry)), machine.platform)) return [];
  // On another machine, or for another user, no file of ours can be counted on.
  const startsElsewhere = host.startsRemotely || places.some((at) => at.host.startsRemotely || at.scope === 'system');
  return startsElsewhere ? [SHELL, '-c', LAUNCHER_OR_COMMAND, BUNDLED_LAUNCHER] : [SHELL, lastingLauncher(machine)];
}

/** Whether a tap is started by the full paths of Node and its script, with no launcher before them. */
export function lacksLauncher({ launcher, options, place }: FoundTap, wanted: string[]): boolean {
  const isDirect = launcher.length === 2 && launcher.every((word) => isAbsolute(word));
  return wanted.length > 0 && isDirect && options !== undefined && place.start === 0 && !place.inWord;
}

/** The copy of the launcher that outlasts the installation. It is not beside the recordings, whose folder may be deleted at any time. */
export function lastingLauncher({ home }: Machine): string {
  return resolve(home, '.local/share/agent-taps', basename(BUNDLED_LAUNCHER));
}

/** Replaces the copy in one step, since a host may be starting an entry through it. */
export function installLauncher(machine: Machine): void {
  const path = lastingLauncher(machine);
  const text = readFileSync(BUNDLED_LAUNCHER, 'utf8');
  if (attempt(() => readFileSync(path, 'utf8')) === text) return;
  const temporary = join(dirname(path), `.taps-${randomUUID()}`);
  try {
    makeFolder(dirname(path));
    writeFileSync(temporary, text, { flag: 'wx', mode: 0o644, flush: true });
    renameSync(temporary, path);
  } catch (error) {
    attempt(() => rmSync(temporary));
    throw new TapsError('UNREADABLE', `${path} cannot be written, so nothing was wrapped: ${messageOf(error)}`);
  }
}
