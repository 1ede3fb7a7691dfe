import { ERROR } from '../protocol/error-codes.js';
import type { Request } from '../protocol/message.js';
import { asObject, excerptJson } from '../text/json.js';
import type { MockSession } from './session.js';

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
