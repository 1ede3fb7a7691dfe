import { asObject, asString } from '../text/json.js';
import type { SessionChannel } from './channel.js';
import type { CommandState } from './state.js';

interface Command extends CommandState {
  terminalId?: string;
  toolCallId?: string;
}

/** The commands that the user runs in the client's terminals, in one session of ACP v1. */
export class Commands {
  readonly #channel: SessionChannel;
  readonly #open = new Set<Command>();
  #count = 0;

  constructor(channel: SessionChannel) {
    this.#channel = channel;
  }

  state(): CommandState[] {
    return [...this.#open].map(({ number, line, status }) => ({ number, line, status }));
  }

  /** The whole life of a terminal, shown in a tool call as a real agent would. */
  async run(line: string): Promise<void> {
    const channel = this.#channel;
    const command: Command = { number: ++this.#count, line, status: 'starting' };
    this.#open.add(command);
    const [shell, ...flags] = process.platform === 'win32' ? ['cmd.exe', '/d', '/s', '/c'] : ['/bin/sh', '-c'];
    const created = await channel.request('terminal/create', {
      command: shell,
      args: [...flags, line],
      cwd: channel.cwd,
    });
    const terminalId = asString(asObject(created?.result).terminalId);
    command.terminalId = terminalId;
    if (terminalId === undefined || command.status === 'stopping') return this.#abandon(command);

    command.status = 'running';
    const content = [{ type: 'terminal', terminalId }];
    command.toolCallId = channel.startToolCall({ title: line, kind: 'execute', status: 'in_progress', content });
    const exit = await channel.request('terminal/wait_for_exit', { terminalId });
    if (this.#open.has(command)) await channel.request('terminal/output', { terminalId });
    if (this.#open.has(command)) this.#close(command, asObject(exit?.result).exitCode === 0 ? 'completed' : 'failed');
  }

  /** A command that is still being created is ended as soon as it has a terminal. */
  kill(number: unknown): void {
    const command = [...this.#open].find((open) => open.number === number);
    if (!command) return;
    command.status = 'stopping';
    this.#sendKill(command);
  }

  /**
   * Cancels without waiting for an answer, since nothing may be said of a call after its turn has ended as cancelled.
   */
  cancel(): void {
    for (const command of this.#open) {
      command.status = 'stopping';
      if (command.terminalId !== undefined) this.#abandon(command);
    }
  }

  #abandon(command: Command): void {
    this.#sendKill(command);
    this.#close(command, 'failed');
  }

  #sendKill({ terminalId }: Command): void {
    if (terminalId !== undefined) void this.#channel.request('terminal/kill', { terminalId });
  }

  #close(command: Command, status: string): void {
    const { toolCallId, terminalId } = command;
    this.#open.delete(command);
    if (toolCallId !== undefined) this.#channel.update('tool_call_update', { toolCallId, status });
    if (terminalId !== undefined) void this.#channel.request('terminal/release', { terminalId });
  }
}
