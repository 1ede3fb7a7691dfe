import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Protocol } from '../protocol/frame.js';
import { nameFromCommand, newRunName } from '../shim/names.js';
import { tapPrefix } from '../shim/tap-command.js';
import { locateDatabase } from '../store/location.js';
import { maskCommand } from '../store/masking/command-lines.js';
import { TapsError } from '../text/errors.js';
import { FLAG, NAME, type Options, validateOptions } from './options.js';
import { Recording } from './recording.js';
import type { Run } from './run.js';

export const TAP_OPTIONS = {
  /** A new database in a temporary folder, unless given. */
  db: NAME,
  /** A new run, unless given. */
  run: NAME,
  /** What to call it in the recording. */
  name: NAME,
  /** False stores credentials as they are. */
  mask: FLAG,
};

const AGENT_TAP_OPTIONS = {
  ...TAP_OPTIONS,
  /** Also tap each stdio server that the agent is given. True unless set. */
  tapMcp: FLAG,
  /** Also tap each `http` and `sse` server. False unless set: the changed address can break an OAuth sign-in. */
  tapHttp: FLAG,
};

export interface TapServerOptions extends Options<typeof TAP_OPTIONS> {}
export interface TapAgentOptions extends Options<typeof AGENT_TAP_OPTIONS> {}

/** Where a tap records. */
export interface TapRecording {
  /** The path of its database. */
  db: string;
  /** All that was recorded through this tap. */
  run(): Run;
  /** Deletes the temporary database, if one was made. Until then it stays, so that a failure can be looked into. */
  remove(): void;
}

/** A command line with a tap before it. Nothing runs until the caller starts it, as often as it likes. */
export interface Tap extends TapRecording {
  command: string;
  args: string[];
}

export function tapServer(command: string, args: readonly string[] = [], options: TapServerOptions = {}): Tap {
  validateOptions('tap options', options, TAP_OPTIONS);
  return createTap('mcp', command, args, { ...options, tapMcp: false });
}

export function tapAgent(command: string, args: readonly string[] = [], options: TapAgentOptions = {}): Tap {
  validateOptions('tap options', options, AGENT_TAP_OPTIONS);
  return createTap('acp', command, args, options);
}

/** `variables` are the names of those that it will be started with. */
export function createTap(
  protocol: Protocol,
  command: string,
  args: readonly string[],
  options: TapAgentOptions,
  variables = Object.keys(process.env),
): Tap {
  if (!Array.isArray(args) || ![command, ...args].every((word) => typeof word === 'string')) {
    throw new TapsError('USAGE', 'A tap needs a command as a string, and its arguments as an array of strings.');
  }
  const { name, mask = true, tapMcp = true, tapHttp } = options;
  const { runName, ...recording } = placeRecording(options, name ?? nameFromCommand(maskCommand([command, ...args])));
  const settings = { db: recording.db, run: runName, name, mask, tapMcp, tapHttp };
  const prefix = tapPrefix(protocol, settings, variables);
  return { command: prefix.command, args: [...prefix.args, command, ...args], ...recording };
}

/** Chooses the database and the run for a tap of this name. */
export function placeRecording(options: TapServerOptions, name: string): TapRecording & { runName: string } {
  const folder = options.db ? undefined : mkdtempSync(join(tmpdir(), 'agent-taps-'));
  const db = locateDatabase(folder ? join(folder, 'recording.db') : options.db);
  const runName = options.run || newRunName(name);
  return {
    db,
    runName,
    run: () => new Recording(db).run(runName),
    remove() {
      if (folder) rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
    },
  };
}
