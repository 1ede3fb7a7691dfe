import type { SpawnOptions } from 'node:child_process';
import { existsSync } from 'node:fs';
import { packageFile } from '../os/package-files.js';
import type { Protocol } from '../protocol/frame.js';
import { ACP_SWITCHES, type TapOptions } from './options.js';

export interface CommandLine {
  command: string;
  args: string[];
}

type LazyBundle =
  | 'http-tap'
  | `${Protocol}-remote`
  | 'failed-start'
  | 'known-files'
  | 'traces'
  | 'exact-bytes'
  | 'server-policy'
  | 'disk-witness';
type Helper = 'ingest-worker' | 'late-ingest' | 'disk-scanner';

export function bundledScript(name: `${Protocol}-tap` | LazyBundle | Helper): string {
  return packageFile('dist', 'bin', `${name}.cjs`);
}

export const SHELL = '/bin/sh';
export const BUNDLED_LAUNCHER = packageFile('dist', 'bin', 'tap-launcher.sh');

/**
 * Whether a shell can stand before a command with these variables, and do it no harm. That of Windows would read the
 * command's arguments as its own syntax, and macOS keeps `DYLD_*` from its shell.
 */
export function canUseLauncher(variables: string[], platform = process.platform): boolean {
  if (platform === 'darwin') return !variables.some((name) => name.startsWith('DYLD_'));
  return platform !== 'win32' && existsSync(SHELL);
}

/**
 * The words that start a tap, up to and including `--`. Paths are absolute and everything is a flag, since hosts strip
 * the environment. Without the `--`, Node would take a later `--env-file` for itself.
 */
export function tapPrefix(protocol: Protocol, options: Omit<TapOptions, 'command'>, variables: string[]): CommandLine {
  const args = [...tapFlags(protocol, options), '--'];
  if (!canUseLauncher(variables)) return { command: process.execPath, args };
  return { command: SHELL, args: [BUNDLED_LAUNCHER, process.execPath, ...args] };
}

/** A tap's script with its flags, as arguments for Node. */
export function tapFlags(protocol: Protocol, options: Omit<TapOptions, 'command'>): string[] {
  const args = [bundledScript(`${protocol}-tap`)];
  for (const key of ['db', 'run', 'name', 'parent'] as const) {
    const value = options[key];
    if (value) args.push(...(value.startsWith('-') ? [`--${key}=${value}`] : [`--${key}`, value]));
  }
  if (!options.mask) args.push('--no-mask');
  for (const [key, flag] of Object.entries(ACP_SWITCHES))
    if (options[key as keyof typeof ACP_SWITCHES]) args.push(flag);
  return args;
}

/** How a tap starts a helper of its own in Node. */
export function helperOptions(): SpawnOptions {
  return {
    // Neither the options nor the signals that are meant for the tap's child should reach a helper, and loading
    // certificates would double the time of its start.
    env: { ...process.env, NODE_OPTIONS: '', NODE_EXTRA_CA_CERTS: undefined },
    detached: process.platform !== 'win32',
    windowsHide: true,
    cwd: '/',
  };
}

/** V8 would wake an idle tap after eight seconds, to collect the garbage of starting a helper or of loading a bundle. Call this before either. */
export function stayAsleepWhenIdle(): void {
  process.getBuiltinModule('node:v8').setFlagsFromString('--no-memory-reducer-for-small-heaps');
}

/** Code that few taps need is a bundle of its own, so that the others do not pay for it at their start. */
export function loadBundle<Exports>(name: LazyBundle): Exports {
  stayAsleepWhenIdle();
  return process.getBuiltinModule('node:module').createRequire(import.meta.filename)(bundledScript(name));
}
