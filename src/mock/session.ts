import { ERROR } from '../protocol/error-codes.js';
import type { Step } from '../protocol/exchanges.js';
import type { Request } from '../protocol/message.js';
import type { LiveClient, SessionAddress } from '../replay/agent/outlet.js';
import { asObject, excerptJson } from '../text/json.js';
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
  /** How far this session has come in the replay. */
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

/** Answers the requests about one session, other than its prompts. */
export const ANSWER: Record<string, (session: MockSession, request: Request) => unknown> = {
  'session/set_mode'({ channel }, { id, params }) {
    channel.setMode(String(params.modeId));
    channel.peer.respond(id, {});
  },
  'session/set_config_option'({ channel }, { id, params }) {
    channel.setOption(params.configId, params.value);
    channel.peer.respond(id, { configOptions: channel.configOptions });
  },
  async 'session/close'(session, { id }) {
    await session.close();
    session.channel.peer.respond(id, {});
  },
  'session/resume'(session, { id, params: { cwd, replayFrom } }) {
    const { channel, turns } = session;
    const refuse = (text: string): void => channel.peer.fail(id, ERROR.invalidParams, text);
    if (cwd !== channel.cwd) return refuse(`The cwd of that session is ${excerptJson(channel.cwd)}.`);
    if (replayFrom && asObject(replayFrom).type !== 'start') return refuse('A replay can only be from the start.');
    session.closed = false;
    if (replayFrom) channel.repeatHistory();
    turns.repeatState();
    return channel.peer.respond(id, channel.settings());
  },
};
