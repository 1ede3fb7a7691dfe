// The programs that are put before `cat`.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';

/**
 * @typedef {object} Wrapper
 * @property {string} name
 * @property {'relay' | 'tap' | 'peer'} kind
 * @property {(db: string) => string[]} command The words before `cat`.
 */

/** @type {Wrapper} */
export const RELAY = {
  name: 'relay',
  kind: 'relay',
  command: () => [process.execPath, join(import.meta.dirname, 'relay.cjs')],
};

export const MCP_TAP = tap('mcp-tap');
export const FILES_TAP = tap('acp-tap', '--tap-files');
export const TAPS = [MCP_TAP, tap('acp-tap', '--tap-mcp'), FILES_TAP];

/** @param {string} name @param {string[]} flags @returns {Wrapper} */
function tap(name, ...flags) {
  const script = join(import.meta.dirname, `../dist/bin/${name}.cjs`);
  return {
    name: [name, ...flags].join(' '),
    kind: 'tap',
    command: (db) => [process.execPath, script, '--db', db, ...flags, '--'],
  };
}

/** A shell splits the prefix once, so that no sample pays for its start. @param {string} prefix @param {number} index @returns {Wrapper} */
export function peer(prefix, index) {
  if (prefix.trim() === '') throw new Error('--peer needs a command.');
  const words = execFileSync('sh', ['-c', `printf '%s\\0' ${prefix}`], { encoding: 'utf8' })
    .split('\0')
    .slice(0, -1);
  return { name: `peer ${index + 1}`, kind: 'peer', command: () => words };
}
