import type { Command } from './command.js';

/** A name is one word or two, and the positional arguments are in yargs' notation. */
type Row = [name: string, positionals: string, summary: string];

/** The three jobs are the titles of the guides. A command that serves several stands under one. */
const GROUPS: Record<string, Row[]> = {
  Start: [['demo', '', 'Record a small agent and its server, and catch it in a lie']],
  'Test my MCP server': [
    ['run', '[file]', 'Prompt an agent with no editor, or play a scenario file'],
    ['expect', '[expectations]', 'Assert on a run, with flags or an expectation file'],
    ['snapshot', '[output]', 'Write an expectation file from a good run'],
    ['replay client', '', 'Send the recorded requests to a live server or agent'],
    ['replay server', '', 'Stand in for a recorded server'],
  ],
  'Find out what my agent did': [
    ['wrap', '[names..]', "Put the taps into your editors' configs"],
    ['unwrap', '[names..]', "Take the taps out of your editors' configs"],
    ['doctor', '', 'Say what is wrong with the set-up, and how to mend it'],
    ['ls', '', 'List the runs and their sessions, newest first'],
    ['show', '', 'Print a run as a conversation'],
    ['calls', '', 'List the tool calls of a run'],
    ['changes', '', 'List the files and commands of each turn, and hold edits against the disk'],
    ['stats', '', 'Count and time the tools, methods and turns of a run'],
    ['ui', '', 'Open the viewer'],
    ['export', '[output]', 'Write a run as a web page, an interchange file or OpenTelemetry spans'],
  ],
  'Debug my agent or editor': [
    ['check', '', 'Find false reports, unreported calls and faults of protocol'],
    ['frames', '', 'Print the lines that crossed the taps of a run'],
    ['diff', '<first> <second>', 'Compare the calls and tools of two runs'],
    ['mock', '', 'Be an agent that you steer from a web page'],
    ['replay agent', '', 'Stand in for a recorded agent'],
  ],
  More: [
    ['import', '<file>', "Read an export, a database or another tool's log"],
    ['prune', '', 'Delete old runs, and give the space back'],
    ['sql', '<query>', 'Query the database, read-only'],
    ['mcp', '', 'Serve the recordings to an agent, as read-only MCP tools'],
    ['bridge', '', 'Serve ACP agents as the tools of an MCP server'],
    ['completion', '<shell>', 'Print the completion script for bash, zsh or fish'],
  ],
};

export const COMMANDS = Object.entries(GROUPS).flatMap(([group, rows]) =>
  rows.map(([name, positionals, summary]) => ({ group, name, positionals, summary })),
);

export type CommandEntry = (typeof COMMANDS)[number];

/** The command that a command line starts with. */
export function findCommand(words: string[]): CommandEntry | undefined {
  return COMMANDS.find(({ name }) => name.split(' ').every((word, index) => word === words[index]));
}

/** Each command is the file of its name, and is loaded only when it is asked for. */
export async function loadCommand({ name }: CommandEntry): Promise<Command> {
  const loaded: { command: Command } = await import(`./commands/${name.replace(' ', '-')}.js`);
  return loaded.command;
}

/** The help on these commands, by group. */
export function listCommands(commands: CommandEntry[]): string {
  const lines = commands.flatMap(({ group, name, positionals, summary }, index) => [
    ...(group === commands[index - 1]?.group ? [] : ['', `${group}:`]),
    `  ${`taps ${name} ${positionals}`.padEnd(29)}${summary}`,
  ]);
  return `${lines.join('\n').trimStart()}\n`;
}
