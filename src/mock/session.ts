import { ERROR } from '../protocol/error-codes.js';
import type { RequestId } from '../protocol/message.js';
import { LiveSession } from '../replay/agent/live-session.js';
import type { LiveClient } from '../replay/agent/outlet.js';
import type { TurnScript } from '../replay/agent/scripts.js';
import type { Answer, Peer } from '../replay/peer.js';
import type { JsonObject } from '../text/json.js';
import { MODES } from './forms.js';
import type { SessionState } from './state.js';

interface OpenTurn {
  id: RequestId;
  prompt: string;
  by: 'hand' | 'replay';
}

/** One session of the mock agent. */
export class MockSession {
  readonly id: string;
  readonly cwd: string;
  readonly #peer: Peer;
  readonly #live: LiveSession;
  readonly #changed: () => void;
  /** A client may prompt again before a turn has ended. */
  readonly #turns = new Set<OpenTurn>();
  readonly #toolCalls: string[] = [];
  readonly #terminals = new Map<string, string>();
  #mode = MODES[0] ?? '';

  constructor(client: LiveClient, id: string, cwd: string, changed: () => void) {
    this.id = id;
    this.cwd = cwd;
    this.#peer = client.peer;
    this.#live = new LiveSession(client, { id, cwd });
    this.#changed = changed;
  }

  state(): SessionState {
    const [turn] = this.#turns;
    return {
      id: this.id,
      cwd: this.cwd,
      mode: this.#mode,
      turn: turn ? { prompt: turn.prompt, by: turn.by } : null,
      toolCalls: this.#toolCalls.toReversed(),
      terminals: [...this.#terminals].map(([id, command]) => ({ id, command })),
    };
  }

  /** Opens a turn. With a script, it resolves when that has been played or stopped. */
  async prompted(id: RequestId, prompt: string, script?: TurnScript): Promise<void> {
    const turn: OpenTurn = { id, prompt, by: script ? 'replay' : 'hand' };
    this.#turns.add(turn);
    if (!script) return;
    if (await this.#live.playTurn(script, id)) this.#turns.delete(turn);
    else turn.by = 'hand';
  }

  /** Ends the oldest turn that is played by hand. Returns whether there was one. */
  endTurn(stopReason: string): boolean {
    const turn = [...this.#turns].find(({ by }) => by === 'hand');
    if (!turn) return false;
    this.#turns.delete(turn);
    if (stopReason === 'error') this.#peer.fail(turn.id, ERROR.internal, 'The mock agent was told to fail.');
    else this.#peer.respond(turn.id, { stopReason });
    return true;
  }

  cancel(): void {
    this.#live.cancel();
    for (const id of this.#terminals.keys()) this.kill(id);
    while (this.endTurn('cancelled'));
  }

  stopReplay(): void {
    this.#live.takeOver();
  }

  notify(method: string, params: JsonObject): void {
    this.#peer.notify(method, { sessionId: this.id, ...params });
  }

  request(method: string, params: JsonObject): Answer {
    return this.#peer.request(method, { sessionId: this.id, ...params });
  }

  update(sessionUpdate: string, fields: JsonObject): void {
    this.notify('session/update', { update: { sessionUpdate, ...fields } });
  }

  say(text: string): void {
    this.update('agent_message_chunk', { content: { type: 'text', text } });
  }

  setMode(mode: string): void {
    this.#mode = mode;
    this.update('current_mode_update', { currentModeId: mode });
  }

  /** Returns the new call's id. */
  startToolCall(fields: JsonObject): string {
    const toolCallId = `mock-call-${this.#toolCalls.length + 1}`;
    this.#toolCalls.push(toolCallId);
    this.update('tool_call', { toolCallId, ...fields });
    return toolCallId;
  }

  /** Shows a command as running until it has exited. */
  async whileRunning(terminalId: string, command: string, exit: Answer): Answer {
    this.#terminals.set(terminalId, command);
    this.#changed();
    const response = await exit;
    this.#terminals.delete(terminalId);
    this.#changed();
    return response;
  }

  kill(terminalId: string): void {
    if (this.#terminals.has(terminalId)) void this.request('terminal/kill', { terminalId });
  }
}
