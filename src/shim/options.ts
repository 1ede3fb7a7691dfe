import type { Protocol } from '../protocol/frame.js';
import { TapsError } from '../text/errors.js';

export interface RecordingOptions {
  db?: string;
  run?: string;
  name?: string;
  /** The journal key of the agent's connection; `--tap-mcp` passes it. */
  parent?: string;
  mask: boolean;
}

export interface TapOptions extends RecordingOptions {
  tapMcp: boolean;
  tapHttp?: boolean;
  tapFiles?: boolean;
  /** The client waits for each scan of `--tap-files` before its next prompt; `runAgent` passes it. */
  paced?: boolean;
  command: [string, ...string[]];
}

export interface HttpTapOptions extends Omit<TapOptions, 'command'> {
  url: string;
  listen?: string;
  command: [];
}

/** A tap that its host starts like a stdio program, and that speaks to a URL. */
export interface RemoteTapOptions extends Omit<TapOptions, 'command'> {
  /** Without a URL here, the tap takes that in `TAPS_URL`. */
  url: string | undefined;
  /** `sign-in` only signs in, and carries no traffic. */
  mode: 'stdio' | 'sign-in';
  transport?: 'http' | 'sse';
  command: [];
}

export type AnyTapOptions = TapOptions | HttpTapOptions | RemoteTapOptions;

const VALUE_OPTIONS = {
  acp: ['db', 'run', 'name', 'parent', 'url', 'listen'],
  mcp: ['db', 'run', 'name', 'parent', 'url', 'listen', 'transport'],
} as const;
const MODES = { acp: ['stdio'], mcp: ['stdio', 'sign-in'] } as const;
export const ACP_SWITCHES = {
  tapMcp: '--tap-mcp',
  tapHttp: '--tap-http',
  tapFiles: '--tap-files',
  paced: '--paced',
} as const;
const BOOLEAN_WORD = /^(?:true|false|yes|no|on|off|[01])$/i;

/** A command line as far as it can be read. */
export interface ScannedWords {
  options: Omit<TapOptions, 'command'> & {
    url?: string;
    listen?: string;
    transport?: string;
    mode?: RemoteTapOptions['mode'];
  };
  command: string[];
  /** The options ended at `--`. */
  hasSeparator?: boolean;
  asked?: 'help' | 'version';
  /** The first mistake in the command line. */
  problem?: string;
}

/** Options end at `--` or at the first word that is no option. Hand-written, as a parser library would triple start-up time. */
export function scanWords(protocol: Protocol, argv: string[], unknownTakesValue = false): ScannedWords {
  const words = [...argv];
  const scanned: ScannedWords = { options: { mask: true, tapMcp: false }, command: words };
  const { options } = scanned;
  while (words[0]?.startsWith('-')) {
    const word = words.shift() ?? '';
    if (word === '--') return { ...scanned, hasSeparator: true };
    if (word === '--help' || word === '-h') return { ...scanned, asked: 'help' };
    if (word === '--version') return { ...scanned, asked: 'version' };

    const [flag = ''] = word.split('=', 1);
    const key = VALUE_OPTIONS[protocol].find((name) => flag === `--${name}`);
    const switches = protocol === 'acp' ? (Object.keys(ACP_SWITCHES) as (keyof typeof ACP_SWITCHES)[]) : [];
    const switched = switches.find((name) => flag === ACP_SWITCHES[name]);
    const mode = MODES[protocol].find((name) => flag === `--${name}`);
    // Before a `--`, such a word is no program but an attempt to give the switch a value.
    const hasValue = flag !== word || (BOOLEAN_WORD.test(words[0] ?? '') && words.includes('--'));
    if (hasValue && (flag === '--no-mask' || switched || mode)) {
      scanned.problem ??= `${flag} takes no value`;
      if (flag === word) words.shift();
    } else if (word === '--no-mask') options.mask = false;
    else if (switched) options[switched] = true;
    // A user may add --sign-in anywhere in the command line of a host's entry.
    else if (mode) options.mode = options.mode === 'sign-in' ? 'sign-in' : mode;
    else if (key) {
      const value = flag !== word ? word.slice(flag.length + 1) : words[0]?.startsWith('--') ? '' : words.shift();
      if (value) options[key] = value;
      else scanned.problem ??= `${flag} needs a value`;
    } else {
      scanned.problem ??= `unknown option ${word}`;
      if (unknownTakesValue && flag === word && !words[0]?.startsWith('-')) words.shift();
    }
  }
  return scanned;
}

export function parseOptions(protocol: Protocol, argv: string[]): AnyTapOptions | 'help' | 'version' {
  const { options, command, asked, problem } = scanWords(protocol, argv);
  if (problem) throw new TapsError('USAGE', problem);
  if (asked) return asked;
  const [program, ...args] = command;
  const { url, listen, transport, mode, ...rest } = options;
  const switched = Object.entries(ACP_SWITCHES).find(([name]) => rest[name as keyof typeof ACP_SWITCHES]);
  if (switched && (url ?? mode) !== undefined)
    throw new TapsError('USAGE', `${switched[1]} needs an agent that the tap starts, not a URL`);
  if (mode !== undefined) {
    if (program !== undefined) throw new TapsError('USAGE', `give either --${mode} or a command, not both`);
    if (listen !== undefined) throw new TapsError('USAGE', `give either --${mode} or --listen, not both`);
    if (transport !== undefined && transport !== 'http' && transport !== 'sse')
      throw new TapsError('USAGE', `--transport takes http or sse, not "${transport}"`);
    return { ...rest, url, mode, transport, command: [] };
  }
  if (transport !== undefined) throw new TapsError('USAGE', '--transport needs --stdio');
  if (url !== undefined && program === undefined) return { ...rest, url, listen, command: [] };
  if (url !== undefined) throw new TapsError('USAGE', 'give either --url or a command, not both');
  if (listen !== undefined) throw new TapsError('USAGE', '--listen needs --url');
  if (program === undefined) throw new TapsError('USAGE', 'no command to run');
  return { ...rest, command: [program, ...args] };
}
