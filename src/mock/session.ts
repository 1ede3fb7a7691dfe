import type { Step } from '../protocol/exchanges.js';
import type { LiveClient, SessionAddress } from '../replay/agent/outlet.js';
import { SessionChannel } from './channel.js';
import { Commands } from './commands.js';
import type { SessionState } from './state.js';
import { Turns } from './turns.js';

/** One session of the mock agent. */
export class MockSession {
  readonly channel: SessionChannel;
  readonly turns: Turns;
  readonly commands: Commands;
  closed = false;
  /** Its place in the replay. */
  played = 0;

  constructor(client: LiveClient, address: SessionAddress) {
    this.channel = new SessionChannel(client, address);
    this.turns = new Turns(this.channel, client);
    this.commands = new Commands(this.channel);
  }

  state(): SessionState {
    const { id, cwd, mode, toolCalls } = this.channel;
    return {
      id,
      cwd,
      closed: this.closed,
      mode,
      modes: this.channel.offers().modes.map(String),
      turns: this.turns.state(),
      toolCalls: [...toolCalls.values()].reverse(),
      commands: this.commands.state(),
      played: this.played,
    };
  }

  /** Takes each message that the agent has sent for this session. */
  observe(step: Step): void {
    if (step.kind !== 'response') this.channel.observe(step.message);
    this.turns.observe(step);
  }

  cancel(): void {
    this.commands.cancel();
    this.turns.cancel();
  }

  /** Resolves when nothing more will be sent. */
  async close(): Promise<void> {
    this.closed = true;
    this.cancel();
    await this.turns.stopPlaying();
  }
}
