#!/usr/bin/env node
import yargs from 'yargs';
import { messageOf, TapsError } from '../model/errors.js';
import { printable, printableLines } from '../model/text.js';
import { packageVersion } from '../shim/version.js';
import type { Command } from './command.js';
import { EXIT } from './exit-status.js';

type Entry = [usage: string, summary: string, load: () => Promise<{ command: Command }>];

const COMMANDS: Entry[] = [
  ['demo', 'Record a small agent and its server, then assert on the call', () => import('./demo.js')],
  ['ls', 'List the runs, newest first', () => import('./ls.js')],
  ['frames', 'Print the lines that crossed the taps of a run', () => import('./frames.js')],
  ['calls', 'List the tool calls of a run', () => import('./calls.js')],
  ['expect', 'Assert that a tool was called', () => import('./expect.js')],
  ['export [file]', 'Write a run as an interchange file', () => import('./export.js')],
  ['import <file>', 'Read an interchange file into the database', () => import('./import.js')],
];

const words = process.argv.slice(2);
const parser = yargs(words)
  .scriptName('taps')
  .usage('$0 <command> [options]\n\nReads what acp-tap and mcp-tap recorded.')
  .parserConfiguration({
    'dot-notation': false,
    'camel-case-expansion': false,
    'nargs-eats-options': true,
    'parse-positional-numbers': false,
  })
  .locale('en')
  .version(packageVersion())
  .alias('help', 'h')
  .epilogue('Exit status: 0 holds, 1 fails, 2 bad usage or unreadable input, 3 cannot tell.')
  .demandCommand(1, 'Name a command.')
  .strict()
  .exitProcess(false)
  .wrap(Math.min(110, process.stdout.columns || 110))
  .check(({ _: [, extra] }) => extra === undefined || `Unknown argument: ${extra}`)
  .fail((message, error) => {
    throw error instanceof Error ? error : usageError(message);
  });

let hasRun = false;
for (const [usage, summary, load] of COMMANDS) {
  parser.command(
    usage,
    summary,
    async (subparser) => (await load()).command.declare(subparser),
    async (args) => {
      hasRun = true;
      await (await load()).command.run(args);
    },
  );
}

// A reader such as `head` may leave early; that is no error, and the status so far stands.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') report(error);
  process.exit();
});

try {
  await parser.parseAsync();
  // yargs shows its help for any last word "help", which must not pass for an expectation that holds.
  const askedForHelp = words[0] === 'help' || words.some((word) => ['--help', '-h', '--version'].includes(word));
  if (!hasRun && !askedForHelp) throw usageError('Unknown argument: help');
} catch (error) {
  report(error instanceof Error && error.name === 'YError' ? usageError(error.message) : error);
}

function usageError(problem: string): TapsError {
  const command = COMMANDS.some(([usage]) => usage.split(' ')[0] === words[0]) ? `${words[0]} ` : '';
  return new TapsError('USAGE', `${printable(problem)}\nSee: taps ${command}--help`);
}

/** Status 1 is kept for an expectation that fails, so even a fault of ours gives 2. */
function report(error: unknown): void {
  const expected = error instanceof TapsError || (error instanceof Error && 'syscall' in error);
  process.exitCode = error instanceof TapsError && error.code === 'CANNOT_TELL' ? EXIT['cannot-tell'] : EXIT.unusable;
  process.stderr.write(
    `taps: ${printableLines((!expected && error instanceof Error && error.stack) || messageOf(error))}\n`,
  );
}
