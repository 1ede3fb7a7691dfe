import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, isAbsolute, resolve } from 'node:path';
import { makeFolder, realPath } from '../os/paths.js';
import type { Protocol } from '../protocol/frame.js';
import type { Machine } from '../shim/machine.js';
import type { TapOptions } from '../shim/options.js';
import { PLACEHOLDER } from '../shim/policy-table.js';
import { BUNDLED_LAUNCHER, bundledScript, canUseLauncher, SHELL, tapFlags } from '../shim/tap-command.js';
import { attempt, TapsError } from '../text/errors.js';
import { type Entry, variablesOf } from './entries.js';
import type { Config } from './find-configs.js';
import type { FoundTap } from './find-tap.js';
import type { Host } from './host-table.js';
import { writeInOneStep } from './replace-file.js';
import { Refusal } from './splice.js';

export type TapSettings = Omit<TapOptions, 'command'>;

export const INSTALL_COMMAND = 'npm install --global agent-taps';

/** The caches of npx, pnpm dlx, yarn dlx and bunx, which are cleared without notice. */
const RUNNER_CACHE = /[/\\](?:_npx|pnpm(?:-cache)?[/\\]dlx|dlx-\d+|bunx-\d+-[^/\\]*)[/\\]/;

export function isInRunnerCache(path: string): boolean {
  return RUNNER_CACHE.test(path);
}

/** The absolute paths among these words that lead nowhere. */
export function vanishedPaths(words: string[]): string[] {
  return words.filter((word) => isAbsolute(word) && !PLACEHOLDER.test(word) && !existsSync(word));
}

/** The words that start a tap of this installation, from Node up to its `--` or the options of its URL. */
export function tapWords(protocol: Protocol, settings: TapSettings, last = ['--']): string[] {
  // A name that the host expanded to nothing would keep the tap from starting.
  const name = settings.name && PLACEHOLDER.test(settings.name) ? settings.name.replace(/[$%{}]/g, '_') : settings.name;
  return [lastingPath(process.execPath), ...tapFlags(protocol, { ...settings, name }), ...last];
}

/** Throws unless the paths of this installation can go into a config. */
export function requireLastingInstallation(): void {
  const cached = [process.execPath, bundledScript('mcp-tap')].find(isInRunnerCache);
  if (cached === undefined) return;
  const advice = `Install it with "${INSTALL_COMMAND}", then run taps wrap again.`;
  throw new TapsError(
    'USAGE',
    `agent-taps runs from a cache, such as npx's, that may be cleared: ${cached}\n${advice}`,
  );
}

/** A host that splits `command` at its spaces may split the path of Node too, where no launcher stands before it. */
export function doubtAboutNode({ command, title }: Host, node: string): string | undefined {
  if (command !== 'splits' || !/\s/.test(node)) return undefined;
  return `${title} may split ${node} at its space: if an entry no longer starts, put a path to Node with none in its command`;
}

/** Homebrew deletes a version's folder at each upgrade, and keeps a link to the current one. */
export function lastingPath(node: string): string {
  const linked = node.replace(/\/Cellar\/([^/]+)\/[^/]+\//, '/opt/$1/');
  return realPath(linked) === node ? linked : node;
}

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

/** The launcher for a tap that reaches a URL. Such a tap has no command that could start without it. */
export const LAUNCHER_OR_FAILURE = [
  'test -r "$0" && . "$0"',
  'echo "agent-taps: this server is reached through agent-taps, which is not installed here. Install it, then run taps wrap or taps unwrap." >&2',
  'exit 127',
].join('; ');

/** Refuses words of ours that a host might expand. Those that the entry already has are the user's. */
export function requireNoPlaceholder(words: string[], own: string[]): void {
  const harmless = [LAUNCHER_OR_COMMAND, LAUNCHER_OR_FAILURE, ...own];
  const expanded = words.find((word) => PLACEHOLDER.test(word) && !harmless.includes(word));
  if (expanded) throw new Refusal(`its host might take a part of ${expanded} for a placeholder`);
}

/** The words that go before Node in an entry. None where no shell can stand before a tap. */
export function launcherWords(
  entry: Entry,
  { host, places }: Config,
  machine: Machine,
  script = LAUNCHER_OR_COMMAND,
): string[] {
  if (!canUseLauncher(Object.keys(variablesOf(entry)), machine.platform)) return [];
  // On another machine, or for another user, no file of ours can be counted on.
  const startsElsewhere = host.startsRemotely || places.some((at) => at.host.startsRemotely || at.scope === 'system');
  return startsElsewhere ? [SHELL, '-c', script, BUNDLED_LAUNCHER] : [SHELL, lastingLauncher(machine)];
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
  writeInOneStep(path, `${path} cannot be written, so nothing was wrapped`, (temporary) => {
    makeFolder(dirname(path));
    writeFileSync(temporary, text, { flag: 'wx', mode: 0o644, flush: true });
  });
}
