import type { Command } from './command.js';

/** A name is one word or two, and the positional arguments are in yargs' notation. */
type Row = [name: string, positionals: string, summary: string];

const GROUPS: Record<string, Row[]> = {
  'Set up': [
    ['demo', '', 'Record a small agent and its server, then assert on the call'],
    ['wrap', '[names..]', "Put the taps into your editors' configs"],
    ['unwrap', '[names..]', 'Take them out again'],
    ['doctor', '', 'Say what is wrong with the set-up, and how to mend it'],
    ['completion', '<shell>', 'Print the completion script for bash, zsh or fish'],
  ],
  Assert: [
    ['expect', '[expectations]', 'Assert on a run, with flags or an expectation file'],
    ['check', '', 'Find phantom, hidden and contradicted calls, and faults of protocol'],
    ['snapshot', '[output]', 'Write an expectation file from a good run'],
    ['run', '[file]', 'Prompt an agent with no editor, or play a scenario file'],
    ['bridge', '', 'Serve ACP agents as the tools of an MCP server'],
  ],
  Investigate: [
    ['ui', '', 'Open the viewer'],
    ['ls', '', 'List the runs and their sessions, newest first'],
    ['show', '', 'Print a run as a conversation'],
    ['calls', '', 'List the tool calls of a run'],
    ['changes', '', 'List the files and commands of each turn, and hold edits against the disk'],
    ['frames', '', 'Print the lines that crossed the taps of a run'],
    ['stats', '', 'Count and time the tools, methods and turns of a run'],
    ['diff', '<first> <second>', 'Compare the calls and tools of two runs'],
    ['sql', '<query>', 'Query the database, read-only'],
    ['mcp', '', 'Serve the recordings to an agent, as read-only MCP tools'],
  ],
  'Play back': [
    ['replay agent', '', 'Stand in for a recorded agent'],
    ['replay server', '', 'Stand in for a recorded server'],
    ['replay client', '', 'Send the recorded requests to a live server or agent'],
    ['mock', '', 'Be an agent that you steer from a web page'],
  ],
  'Move and clean up': [
    ['export', '[output]', 'Write a run as an interchange file, a web page or OpenTelemetry spans'],
    ['import', '<file>', "Read an export, a database or another tool's log"],
    ['prune', '', 'Delete old runs, and give the space back'],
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
