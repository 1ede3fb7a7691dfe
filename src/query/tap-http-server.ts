import { spawn } from 'node:child_process';
import { parseListen, parseUpstream } from '../mcp-tap/http/addresses.js';
import { NODE_VARIABLES } from '../shim/child-environment.js';
import { nameFromUrl } from '../shim/names.js';
import { tapFlags } from '../shim/tap-command.js';
import { TapsError } from '../text/errors.js';
import { NAME, validateOptions } from './options.js';
import { placeRecording, TAP_OPTIONS, type TapRecording, type TapServerOptions } from './tap-process.js';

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
