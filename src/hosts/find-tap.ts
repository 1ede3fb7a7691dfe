import { NODE_RUNNER, startsMcpTap, TAP, TAP_LAUNCHER } from '../model/program-names.js';
import type { Protocol } from '../protocol/frame.js';
import { parseOptions, type TapOptions } from '../shim/options.js';
import type { Server } from '../shim/policy-table.js';
import { attempt } from '../text/errors.js';
import { asString } from '../text/json.js';
import { type Entry, variablesOf } from './entries.js';

/** A tap in a command line, whoever wrote it there. */
export interface FoundTap {
  protocol: Protocol;
  /** What starts it: the words before its options. */
  launcher: string[];
  /** The tap's options, or undefined if this version does not know them all. */
  options: TapOptions | undefined;
  /** The command that the tap runs. */
  command: string[];
  /** With `--stdio` the tap runs no command, and connects to a server. */
  reachesUrl: boolean;
  /** The value of the tap's `--url`. */
  url: string | undefined;
  /**
   * This is false for a tap behind a program that we do not know, such as `docker` or `ssh`, whose paths may be another
   * machine's.
   */
  isLocal: boolean;
  /** Where it is: a stretch of the words, or of the text of one word that holds a whole command line. */
  place: { start: number; end: number; inWord?: number };
}

const FLAG_VARIABLE_OR_SCOPE = /^(?:-|\w+=|@)/;
const SCRIPT_FLAG = /^(?:-[a-z]*c|\/c)$/i;
const SHELL_TOKEN = /[;&|\n]+|(?:"[^"]*"|'[^']*'|\\.|[^\s"';&|])+/g;

export function findTap(words: string[]): FoundTap | undefined {
  const direct = findInWords(words);
  if (direct) return direct;
  for (const [index, word] of words.entries()) {
    const isLine = /\s/.test(word) && (index === 0 || SCRIPT_FLAG.test(words[index - 1] ?? ''));
    const found = isLine ? findInLine(word, index, index === 0 ? words.slice(1) : []) : undefined;
    if (found) return { ...found, isLocal: found.isLocal && index <= 2 };
  }
  return undefined;
}

/** The words without that tap. */
export function withoutTap(words: string[], { place: { start, end, inWord } }: FoundTap): string[] {
  if (inWord === undefined) return words.toSpliced(start, end - start);
  return words.map((word, index) => (index === inWord ? word.slice(0, start) + word.slice(end) : word));
}

/** What a host's policy would judge if the entry had no tap. */
export function serverBehindTap(entry: Entry, { reachesUrl, url }: FoundTap): Server {
  if (!reachesUrl) return commandWithoutTaps(entry.words ?? []);
  return url ?? asString(variablesOf(entry).TAPS_URL) ?? '';
}

/** The words that a host would see if every tap were taken out. */
function commandWithoutTaps(words: string[]): string[] {
  const tap = findTap(words);
  return tap && tap.place.end > tap.place.start ? commandWithoutTaps(withoutTap(words, tap)) : words;
}

function findInWords(words: string[]): FoundTap | undefined {
  for (const [index, word] of words.entries()) {
    const protocol = TAP.exec(word)?.[1]?.toLowerCase() as Protocol | undefined;
    if (!protocol || FLAG_VARIABLE_OR_SCOPE.test(word)) continue;
    const rest = words.slice(index + 1);
    const { reachesUrl, url, options } = urlOptionsIn(protocol, rest) ?? {
      reachesUrl: false,
      url: undefined,
      options: optionsIn(protocol, rest),
    };
    const dashes = rest[0]?.startsWith('--') ? rest.indexOf('--') : -1;
    const command = reachesUrl ? [] : (options?.command ?? (dashes === -1 ? [] : rest.slice(dashes + 1)));
    const end = words.length - command.length;
    // The launchers are the same for both taps.
    const isProgramFrom = (from: number): boolean => startsMcpTap([...words.slice(from, index), 'mcp-tap']);
    // Only its `--` tells a tap from a folder of that name after a program that we do not know, or from someone's script.
    if ((!isProgramFrom(0) || word.endsWith('.js')) && words[end - 1] !== '--') continue;
    // A runner is there only to start the tap, and goes with it. Others, such as `env` and `cmd /c`, serve its command too.
    const runner = words.findIndex((other, at) => at < index && NODE_RUNNER.test(other) && isProgramFrom(at));
    // With nothing after it, `npx mcp-tap` starts the package of that name, which is not ours.
    if (runner !== -1 && rest.length === 0) continue;
    // Node's own file may have any name.
    const node = runner !== -1 ? runner : index === 1 && /\.c?js$/.test(word) && !isProgramFrom(0) ? 0 : index;
    const start = shellOfLauncher(words, index) ?? node;
    const isLocal = start === 0 || isProgramFrom(0);
    const launcher = words.slice(start, index + 1);
    return { protocol, launcher, options, command, reachesUrl, url, isLocal, place: { start, end } };
  }
  return undefined;
}

/** Where the shell is that runs our launcher before this tap, as a file or from a script. */
function shellOfLauncher(words: string[], tap: number): number | undefined {
  if (tap < 3 || !TAP_LAUNCHER.test(words[tap - 2] ?? '')) return undefined;
  return tap >= 5 && words[tap - 4] === '-c' && words[tap - 3]?.includes('"$0"') ? tap - 5 : tap - 3;
}

function findInLine(line: string, inWord: number, following: string[]): FoundTap | undefined {
  const commands: RegExpExecArray[][] = [[]];
  for (const token of line.matchAll(SHELL_TOKEN)) {
    if (/^[;&|\n]/.test(token[0])) commands.push([]);
    else commands.at(-1)?.push(token);
  }
  for (const tokens of commands) {
    const found = findInWords([...tokens.map(([token]) => token.replace(/["']/g, '')), ...following]);
    if (!found) continue;
    const [start = 0, end = line.length] = [tokens[found.place.start]?.index, tokens[found.place.end]?.index];
    return { ...found, place: { start, end, inWord } };
  }
  return undefined;
}

/** The options of a tap with `--stdio`. Those that it shares with a tap before a command are read as that tap's. */
function urlOptionsIn(
  protocol: Protocol,
  words: string[],
): Pick<FoundTap, 'reachesUrl' | 'url' | 'options'> | undefined {
  if (!words.includes('--stdio') || words.includes('--')) return undefined;
  const spelled = words.flatMap((word) => /^(--url|--transport)=(.*)$/s.exec(word)?.slice(1) ?? word);
  const takesValue = (word: string | undefined): boolean => word === '--url' || word === '--transport';
  const shared = spelled.filter((word, at) => word !== '--stdio' && !takesValue(word) && !takesValue(spelled[at - 1]));
  // `mcp-tap server --stdio` gives that flag to a program.
  const options = optionsIn(protocol, [...shared, '--', 'none']);
  if (options && options.command.length > 1) return undefined;
  return { reachesUrl: true, url: spelled.find((_word, at) => spelled[at - 1] === '--url'), options };
}

function optionsIn(protocol: Protocol, words: string[]): TapOptions | undefined {
  const options = attempt(() => parseOptions(protocol, words));
  return typeof options === 'object' && !('url' in options) ? options : undefined;
}
