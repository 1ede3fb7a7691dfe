import { TapsError } from '../model/errors.js';
import type { Protocol } from '../model/frame.js';

export interface TapOptions {
  db?: string;
  run?: string;
  name?: string;
  /** The journal key of the agent's connection; `--tap-mcp` passes it. */
  parent?: string;
  mask: boolean;
  tapMcp: boolean;
  command: [string, ...string[]];
}

const VALUE_OPTIONS = new Map<string, 'db' | 'run' | 'name' | 'parent'>([
  ['--db', 'db'],
  ['--run', 'run'],
  ['--name', 'name'],
  ['--parent', 'parent'],
]);

/** Options end at `--` or at the first word that is no option. Hand-written, as a parser library would triple start-up time. */
export function parseOptions(protocol: Protocol, argv: string[]): TapOptions | 'help' | 'version' {
  const options: Omit<TapOptions, 'command'> = { mask: true, tapMcp: false };
  const words = [...argv];
  while (words[0]?.startsWith('-')) {
    const word = words.shift() ?? '';
    if (word === '--') break;
    if (word === '--help' || word === '-h') return 'help';
    if (word === '--version') return 'version';

    const [flag = ''] = word.split('=', 1);
    const key = VALUE_OPTIONS.get(flag);
    if (word === '--no-mask') options.mask = false;
    else if (word === '--tap-mcp' && protocol === 'acp') options.tapMcp = true;
    else if (key)
      options[key] = requireValue(flag, flag === word ? words.shift() : word.slice(flag.length + 1), flag === word);
    else throw new TapsError('USAGE', `unknown option ${word}`);
  }
  const [program, ...args] = words;
  if (program === undefined) throw new TapsError('USAGE', 'no command to run');
  return { ...options, command: [program, ...args] };
}

export function usage(protocol: Protocol): string {
  const acp = protocol === 'acp';
  const peer = acp ? 'agent' : 'server';
  return [
    `Usage: ${protocol}-tap [options] -- <${peer} command…>`,
    '',
    `Runs an ${protocol.toUpperCase()} ${peer}, passes its streams on unchanged, and records them.`,
    '',
    '  --db FILE     the database (default: TAPS_DB, else ~/.agent-taps/recordings.db)',
    '  --run NAME    add to this run (default: TAPS_RUN, else a new run)',
    `  --name NAME   what to call this ${peer} (default: taken from its command)`,
    '  --no-mask     store credentials as they are',
    ...(acp ? ['  --tap-mcp     put mcp-tap before each stdio server that the agent is given'] : []),
    '',
    'Read the recording with `taps calls`, `taps frames` or `taps expect`.',
    '',
  ].join('\n');
}

function requireValue(flag: string, value: string | undefined, separate: boolean): string {
  if (!value || (separate && value.startsWith('--'))) throw new TapsError('USAGE', `${flag} needs a value`);
  return value;
}
