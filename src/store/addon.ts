import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import type BetterSqlite3 from 'better-sqlite3';
import { attempt, messageOf, TapsError } from '../text/errors.js';
import { commandLine, printable } from '../text/text.js';

const require = createRequire(import.meta.filename);

/** Version 13 comes prebuilt for every Node that has Node-API 10. Version 12 is built for one major version of Node. */
const FITTING_VERSION = Number(process.versions.napi) >= 10 ? 13 : 12;

/** Loads better-sqlite3. A failure has two lines: the problem, and the command that mends it. */
export function loadAddon(): typeof BetterSqlite3 {
  const version = attempt(() => (require('better-sqlite3/package.json') as { version: string }).version) ?? '';
  const major = Number.parseInt(version, 10);
  try {
    // A newer better-sqlite3 on an older Node crashes the process instead of throwing.
    if (major > FITTING_VERSION) throw new Error(`version ${version} needs Node 22.14, 23.6 or later`);
    const loaded = require('better-sqlite3') as typeof BetterSqlite3;
    // The addon itself loads on first use.
    new loaded(':memory:').close();
    return loaded;
  } catch (error) {
    const problem = `better-sqlite3 does not load under Node ${process.versions.node}: ${causeOf(error)}`;
    const advice = 'Install an addon that fits this Node (what the taps record meanwhile is kept):';
    throw new TapsError('NO_SQLITE', `${problem}\n${advice} ${mendingCommands(major).map(withThisNode).join(' && ')}`);
  }
}

function causeOf(error: unknown): string {
  const message = messageOf(error);
  if (message.includes('Could not locate the bindings file'))
    return 'it was never built, as happens when install scripts are blocked';
  if (message.includes('NODE_MODULE_VERSION')) return 'it was built for another version of Node';
  return printable(message.split('\n').slice(0, 4).join(' '));
}

/**
 * The commands name folders, so they work wherever they are run, whichever package manager installed us, and whatever
 * its policy on install scripts is. A copy in `dist` is found before any other, and changes no project's lockfile.
 */
function mendingCommands(installedVersion: number): string[][] {
  const build = (folder: string): string[] => ['npm', 'run', 'install', '--prefix', folder];
  if (installedVersion === 12 && FITTING_VERSION === 12)
    return [build(dirname(require.resolve('better-sqlite3/package.json')))];
  const dist = join(import.meta.dirname, '..');
  const fitting = `better-sqlite3@${FITTING_VERSION}`;
  const install = ['npm', 'install', '--no-save', '--ignore-scripts', '--prefix', dist, fitting];
  return FITTING_VERSION === 13 ? [install] : [install, build(join(dist, 'node_modules', 'better-sqlite3'))];
}

/** npm builds for the first Node on the PATH, and an editor may have started us with another. */
function withThisNode(words: string[]): string {
  if (process.platform === 'win32') return words.map((word) => (word.includes('\\') ? `"${word}"` : word)).join(' ');
  const path = words.includes('run') ? `PATH=${commandLine([dirname(process.execPath)])}:"$PATH" ` : '';
  return path + commandLine(words);
}
