import { existsSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { realPath } from '../os/paths.js';
import type { Protocol } from '../protocol/frame.js';
import type { TapOptions } from '../shim/options.js';
import { PLACEHOLDER } from '../shim/policy-table.js';
import { tapFlags } from '../shim/tap-command.js';
import { TapsError } from '../text/errors.js';
import type { Host } from './host-table.js';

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

/** The words that start a tap of this installation, from Node up to its `--`. */
export function tapWords(protocol: Protocol, settings: TapSettings): string[] {
  // A name that the host expanded to nothing would keep the tap from starting.
  const name = settings.name && PLACEHOLDER.test(settings.name) ? settings.name.replace(/[$%{}]/g, '_') : settings.name;
  return [lastingPath(process.execPath), ...tapFlags(protocol, { ...settings, name }), '--'];
}

/** Throws unless the paths of this installation can go into a config. */
export function requireLastingInstallation(): void {
  for (const path of tapWords('mcp', { mask: true, tapMcp: false }).slice(0, 2)) {
    if (!isInRunnerCache(path)) continue;
    const advice = `Install it with "${INSTALL_COMMAND}", then run taps wrap again.`;
    throw new TapsError(
      'USAGE',
      `agent-taps runs from a cache, such as npx's, that may be cleared: ${path}\n${advice}`,
    );
  }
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
