import { spawn } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseListen, parseUpstream } from '../mcp-tap/http/addresses.js';
import type { Protocol } from '../protocol/frame.js';
import { NODE_VARIABLES } from '../shim/child-environment.js';
import { nameFromCommand, nameFromUrl, newRunName } from '../shim/names.js';
import { tapFlags, tapPrefix } from '../shim/tap-command.js';
import { locateDatabase } from '../store/location.js';
import { maskCommand } from '../store/masking/command-lines.js';
import { TapsError } from '../text/errors.js';
import { FLAG, NAME, type Options, validateOptions } from './options.js';
import { Recording } from './recording.js';
import type { Run } from './run.js';

export const TAP_OPTIONS = {
  /** A new database in a temporary folder, unless given. */
  db: NAME,
  /** The default is a new run. */
  run: NAME,
  /** What to call it in the recording. */
  name: NAME,
  /** If this is false, credentials are stored as they are. */
  mask: FLAG,
};

const AGENT_TAP_OPTIONS = {
  ...TAP_OPTIONS,
  /** Whether to tap each stdio server that the agent is given. The default is true. */
  tapMcp: FLAG,
  /**
   * Whether to tap each `http` and `sse` server. The default is false, since the changed address can break an OAuth
   * sign-in.
   */
  tapHttp: FLAG,
  /** Whether to record what changes in each session's folders. The default is false. */
  tapFiles: FLAG,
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
  options: TapAgentOptions & { paced?: boolean },
  variables = Object.keys(process.env),
): Tap {
  if (!Array.isArray(args) || ![command, ...args].every((word) => typeof word === 'string')) {
    throw new TapsError('USAGE', 'A tap needs a command as a string, and its arguments as an array of strings.');
  }
  const { name, mask = true, tapMcp = true, tapHttp, tapFiles, paced } = options;
  const { runName, ...recording } = placeRecording(options, name ?? nameFromCommand(maskCommand([command, ...args])));
  const settings = { db: recording.db, run: runName, name, mask, tapMcp, tapHttp, tapFiles, paced };
  const prefix = tapPrefix(protocol, settings, variables);
  return { command: prefix.command, args: [...prefix.args, command, ...args], ...recording };
}

/** Chooses the database and the run for a tap of this name. */
function placeRecording(options: TapServerOptions, name: string): TapRecording & { runName: string } {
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

export interface TapHttpServerOptions extends TapServerOptions {
  /** `HOST:PORT`. A free port of 127.0.0.1, unless given. */
  listen?: string;
}

/** A running `mcp-tap --url`. */
export interface HttpTap extends TapRecording {
  /** The address to give the client in place of the server's. */
  url: string;
  /** Stops the tap. Its recording can be read before and after. */
  close(): Promise<void>;
}

const LISTENING = /^mcp-tap: listening on (\S+)\n/m;

/** Starts a tap before an MCP server that is reached over HTTP. It is a process of its own, and ends with this one. */
export async function tapHttpServer(url: string | URL, options: TapHttpServerOptions = {}): Promise<HttpTap> {
  validateOptions('tap options', options, { ...TAP_OPTIONS, listen: NAME });
  const { name, listen, mask = true } = options;
  const upstream = parseUpstream(String(url));
  if (listen !== undefined) parseListen(listen);
  const { runName, ...recording } = placeRecording(options, name ?? nameFromUrl(upstream));

  const flags = tapFlags('mcp', { db: recording.db, run: runName, name, mask, tapMcp: false });
  const args = [...flags, '--url', upstream.href, ...(listen === undefined ? [] : ['--listen', listen])];
  const child = spawn(process.execPath, args, {
    env: environmentOfTap(),
    stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
    windowsHide: true,
  });
  const ended = new Promise<void>((resolve) => child.on('exit', () => resolve()));

  let output = '';
  const address = await new Promise<string | undefined>((resolve, reject) => {
    child.on('error', reject).on('close', () => resolve(undefined));
    const read = (text: string): void => {
      output += text;
      const [, found] = LISTENING.exec(output) ?? [];
      if (!found) return;
      // All else is a warning, such as that nothing is being recorded.
      process.stderr.write(output.replace(LISTENING, ''));
      child.stderr?.off('data', read).on('data', (warning: string) => process.stderr.write(warning));
      resolve(found);
    };
    child.stderr?.setEncoding('utf8').on('data', read);
  });
  if (address === undefined) {
    recording.remove();
    throw new TapsError('USAGE', `The tap did not start: ${output.replace(/^mcp-tap: | \(see .*/g, '').trim()}`);
  }
  return {
    ...recording,
    url: address,
    close() {
      if (child.connected) child.disconnect();
      return ended;
    },
  };
}

/** What is meant for the caller's Node stays with it, save for which certificates to trust. */
function environmentOfTap(): NodeJS.ProcessEnv {
  const others = Object.entries(process.env).filter(([name]) => !NODE_VARIABLES.includes(name));
  const trust = process.env.NODE_OPTIONS?.match(/--use-(?:openssl|system)-ca\b/g);
  return { ...Object.fromEntries(others), NODE_OPTIONS: trust?.join(' ') };
}
