import { randomUUID } from 'node:crypto';
import { configIdOf } from '../model/acp/settings.js';
import { updateOf, valuesOfOption } from '../protocol/acp.js';
import type { MethodMessage } from '../protocol/message.js';
import type { LiveClient, SessionAddress } from '../replay/agent/outlet.js';
import type { SessionOffers } from '../replay/agent/refusals.js';
import type { Answer, Peer } from '../replay/peer.js';
import { asObject, asObjects, asString, type JsonObject } from '../text/json.js';
import type { ListedToolCall } from './state.js';

const MODES = ['ask', 'code', 'plan'];
const CONVERSATION = /^(?:user_|agent_|tool_call|terminal_|plan)/;

/**
 * Sends one session's messages in the client's version of ACP. What it knows of the session it learns from what
 * really went out, so that a raw or replayed message counts as much as its own.
 */
export class SessionChannel {
  readonly id: string;
  readonly cwd: string;
  readonly version: number;
  readonly peer: Peer;
  readonly toolCalls = new Map<string, ListedToolCall>();
  mode = 'ask';
  configOptions: JsonObject[] = [];
  /** The conversation so far, for a client of v2 that asks to have it again. */
  readonly #history: JsonObject[] = [];
  #isRepeating = false;
  #latestUpdate: JsonObject = {};
  #callCount = 0;

  constructor({ peer, version }: LiveClient, { id, cwd }: SessionAddress) {
    this.id = id;
    this.cwd = cwd;
    this.version = version;
    this.peer = peer;
    if (version < 2) return;
    const options = MODES.map((value) => ({ value, name: nameOf(value) }));
    this.configOptions = [
      { configId: 'mode', name: 'Mode', category: 'mode', type: 'select', currentValue: this.mode, options },
    ];
  }

  /** Takes each request and notification that the agent has sent for this session. */
  observe(message: MethodMessage): void {
    if (this.#isRepeating) return;
    const update = updateOf(message);
    const { sessionUpdate, currentModeId, configOptions } = update;
    if (sessionUpdate) this.#latestUpdate = update;
    if (this.version >= 2 && CONVERSATION.test(String(sessionUpdate))) this.#history.push(update);
    if (sessionUpdate === 'current_mode_update') this.mode = asString(currentModeId) ?? this.mode;
    if (sessionUpdate === 'config_option_update') {
      this.configOptions = asObjects(configOptions);
      this.mode = asString(this.#modeOption()?.currentValue) ?? this.mode;
    }
    if (sessionUpdate === 'tool_call' || sessionUpdate === 'tool_call_update') this.#noteToolCall(update);
    if (message.method === 'session/request_permission')
      this.#noteToolCall(asObject(message.params.toolCall ?? asObject(message.params.subject).toolCall));
  }

  /** The modes and options, as the response that opens the session gives them. */
  settings(): JsonObject {
    if (this.version >= 2) return { configOptions: this.configOptions };
    return { modes: { currentModeId: this.mode, availableModes: MODES.map((id) => ({ id, name: nameOf(id) })) } };
  }

  offers(): Required<SessionOffers> {
    const modes = this.version < 2 ? MODES : valuesOfOption(this.#modeOption() ?? {});
    return { modes, configOptions: this.configOptions };
  }

  notify(method: string, params: JsonObject): void {
    this.peer.notify(method, { sessionId: this.id, ...params });
  }

  request(method: string, params: JsonObject): Answer {
    return this.peer.request(method, { sessionId: this.id, ...params });
  }

  update(sessionUpdate: string, fields: JsonObject = {}): void {
    this.notify('session/update', { update: { sessionUpdate, ...fields } });
  }

  /** Chunks of one kind that follow each other are one message. */
  say(text: string, kind = 'agent_message_chunk'): void {
    const { sessionUpdate, messageId: latest } = this.#latestUpdate;
    const messageId = this.version < 2 ? undefined : (sessionUpdate === kind && latest) || randomUUID();
    this.update(kind, { messageId, content: { type: 'text', text } });
  }

  setMode(mode: string): void {
    if (this.version < 2) this.update('current_mode_update', { currentModeId: mode });
    else this.setOption(configIdOf(this.#modeOption() ?? {}), mode);
  }

  setOption(id: unknown, currentValue: unknown): void {
    const configOptions = this.configOptions.map((option) =>
      configIdOf(option) === id ? { ...option, currentValue } : option,
    );
    this.update('config_option_update', { configOptions });
  }

  /** Returns the new call's id. */
  startToolCall(fields: JsonObject): string {
    const toolCallId = `mock-call-${++this.#callCount}`;
    // A replayed log may be one of a mock agent.
    if (this.toolCalls.has(toolCallId)) return this.startToolCall(fields);
    this.update(this.version < 2 ? 'tool_call' : 'tool_call_update', { toolCallId, ...fields });
    return toolCallId;
  }

  repeatHistory(): void {
    this.#isRepeating = true;
    for (const update of this.#history) this.notify('session/update', { update });
    this.#isRepeating = false;
    this.update('replay_complete');
  }

  #modeOption(): JsonObject | undefined {
    return this.configOptions.find(({ category }) => category === 'mode');
  }

  #noteToolCall({ toolCallId: id, title, status }: JsonObject): void {
    if (typeof id !== 'string') return;
    const known = this.toolCalls.get(id) ?? { title: '', status: 'pending' };
    this.toolCalls.set(id, { id, title: asString(title) ?? known.title, status: asString(status) ?? known.status });
  }
}

function nameOf(mode: string): string {
  return mode.charAt(0).toUpperCase() + mode.slice(1);
}
