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

const VALUE_OPTIONS = {
  acp: ['db', 'run', 'name', 'parent'],
  mcp: ['db', 'run', 'name', 'parent', 'url', 'listen'],
} as const;
export const ACP_SWITCHES = {
  tapMcp: '--tap-mcp',
  tapHttp: '--tap-http',
  tapFiles: '--tap-files',
  paced: '--paced',
} as const;
const BOOLEAN_WORD = /^(?:true|false|yes|no|on|off|[01])$/i;

/** A command line as far as it can be read. */
export interface ScannedWords {
  options: Omit<TapOptions, 'command'> & Partial<Omit<HttpTapOptions, 'command'>>;
  command: string[];
  /** The options ended at `--`. */
  hasSeparator?: boolean;
  asked?: 'help' | 'version';
  /** The first mistake. */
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
    // Before a `--`, such a word is no program but an attempt to give the switch a value.
    const hasValue = flag !== word || (BOOLEAN_WORD.test(words[0] ?? '') && words.includes('--'));
    if (hasValue && (flag === '--no-mask' || switched)) {
      scanned.problem ??= `${flag} takes no value`;
      if (flag === word) words.shift();
    } else if (word === '--no-mask') options.mask = false;
    else if (switched) options[switched] = true;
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

export function parseOptions(protocol: Protocol, argv: string[]): TapOptions | HttpTapOptions | 'help' | 'version' {
  const { options, command, asked, problem } = scanWords(protocol, argv);
  if (problem) throw new TapsError('USAGE', problem);
  if (asked) return asked;
  const [program, ...args] = command;
  const { url, listen, ...rest } = options;
  if (url !== undefined && program === undefined) return { ...rest, url, listen, command: [] };
  if (url !== undefined) throw new TapsError('USAGE', 'give either --url or a command, not both');
  if (listen !== undefined) throw new TapsError('USAGE', '--listen needs --url');
  if (program === undefined) throw new TapsError('USAGE', 'no command to run');
  return { ...rest, command: [program, ...args] };
}

const ACP_HELP = [
  '  --tap-mcp     put mcp-tap before each stdio server that the agent is given',
  '  --tap-http    the same for each http and sse server; the changed address can break an OAuth sign-in',
  "  --tap-files   record what changes in each session's folders during each turn",
];

const MCP_HELP = [
  '  --url URL     stand before this HTTP server, in place of running a command, and print the address to use',
  '  --listen HOST:PORT',
  '                where to take clients with --url (default: a free port of 127.0.0.1)',
];

export function usage(protocol: Protocol): string {
  const acp = protocol === 'acp';
  const peer = acp ? 'agent' : 'server';
  return [
    `Usage: ${protocol}-tap [options] -- <${peer} command…>`,
    ...(acp ? [] : ['       mcp-tap [options] --url URL [--listen HOST:PORT]']),
    '',
    `Runs an ${protocol.toUpperCase()} ${peer}, passes its streams on unchanged, and records them.`,
    '',
    '  --db FILE     the database (default: TAPS_DB, else ~/.agent-taps/recordings.db)',
    '  --run NAME    add to this run (default: TAPS_RUN, else a new run)',
    `  --name NAME   what to call this ${peer} (default: taken from its command)`,
    '  --no-mask     store credentials as they are',
    ...(acp ? ACP_HELP : MCP_HELP),
    '',
    'Read the recording with `taps calls`, `taps frames` or `taps expect`.',
    '',
  ].join('\n');
}
