import { execFileSync, spawnSync } from 'node:child_process';
import { isInstalled } from './programs.js';

const REPLACE = 'mount --bind "$0" /bin/sh && exec "$@"';
const canReplace = spawnSync('unshare', ['-rm', 'sh', '-c', REPLACE, '/bin/sh', 'true']).status === 0;

/** Runs a command in a mount namespace whose /bin/sh is this file. The command keeps the pid. */
export const withSystemShell = (path) => (command) => ['unshare', '-rm', 'sh', '-c', REPLACE, path, ...command];

/** Rows for `describe.each`: the name of a shell, and a function that makes a command see it as /bin/sh. */
export function systemShells(...names) {
  const pathOf = (name) => execFileSync('sh', ['-c', 'command -v "$0"', name], { encoding: 'utf8' }).trim();
  return names.filter((name) => canReplace && isInstalled(name)).map((name) => [name, withSystemShell(pathOf(name))]);
}

export const USUAL_SHELLS = [['the default', (command) => command], ...systemShells('bash', 'busybox')];
export const UNUSUAL_SHELLS = [
  ...systemShells('zsh'),
  ...(canReplace ? [['one that does not work', withSystemShell('/bin/false')]] : []),
];
