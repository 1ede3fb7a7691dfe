import { asArray, asObject, asObjects, asString, type JsonObject } from '../text/json-shapes.js';
import type { Message, Request, Response } from './message.js';
import { isInitialize } from './proxy.js';

/** A recorded response knows the request that it answers. For any other, the caller passes that request. */
type LinkedMessage = Message & { request?: Request | undefined };

export const OPENS_SESSION = /^session\/(?:new|load|resume|fork)$/;
export const SIGNS_IN = /^(?:authenticate|auth\/login)$/;

/** The session that a message belongs to. A response that creates a session belongs to the new one. */
export function sessionIdOf(message: LinkedMessage, request = message.request): string | undefined {
  if (message.kind !== 'response') return asString(message.params.sessionId);
  return asString(asObject(message.result).sessionId) ?? asString(request?.params.sessionId);
}

/** The update in a `session/update`, or an empty object for any other message. */
export function updateOf(message: Message): JsonObject {
  return message.kind === 'notification' && message.method === 'session/update' ? asObject(message.params.update) : {};
}

/** The version of ACP that a connection speaks. A log that starts after the handshake shows it by what it holds. */
export class AcpVersion {
  value = 1;
  #negotiated = false;

  add(message: LinkedMessage, request = message.request): void {
    const answered = message.kind === 'response' && !message.error ? request?.method : undefined;
    const { protocolVersion, stopReason } = message.kind === 'response' ? asObject(message.result) : {};
    if (isInitialize(answered) && typeof protocolVersion === 'number') {
      this.value = protocolVersion;
      this.#negotiated = true;
    }
    if (this.#negotiated) return;
    // Only v2 answers a prompt without ending the turn, and only v2 has states.
    if (answered === 'session/prompt') this.value = stopReason ? 1 : 2;
    if (updateOf(message).sessionUpdate === 'state_update') this.value = 2;
  }
}

/** An agent may call only the methods that the client's capabilities offer. */
export function clientOffers(capabilities: JsonObject, method: string): boolean {
  if (method === 'fs/read_text_file') return asObject(capabilities.fs).readTextFile === true;
  if (method === 'fs/write_text_file') return asObject(capabilities.fs).writeTextFile === true;
  return !method.startsWith('terminal/') || capabilities.terminal === true;
}

/** The kind of the option that an answer to a permission request chose. */
export function chosenKind(params: JsonObject, response: Response | undefined): string | undefined {
  const { outcome, optionId } = asObject(asObject(response?.result).outcome);
  if (outcome !== 'selected') return asString(outcome);
  return asString(asObjects(params.options).find((option) => option.optionId === optionId)?.kind);
}

/** The values that a config option can take. They may come in groups. */
export function valuesOfOption({ type, options }: JsonObject): unknown[] {
  if (type === 'boolean') return [true, false];
  const choices = asArray(options).flatMap((choice) => asObject(choice).options ?? choice);
  return choices.map((choice) => asObject(choice).value);
}

/** The modes in the result that opens a session of v1, which may list them apart from its config options. */
export function modeIdsOf({ modes }: JsonObject): unknown[] {
  return asObjects(asObject(modes).availableModes).map(({ id }) => id);
}

/** The ways to sign in that a client may send to the agent. It runs one of the type terminal by itself. */
export function signInIdsOf({ authMethods }: JsonObject): unknown[] {
  const methods = asObjects(authMethods);
  return methods.filter(({ type }) => type !== 'terminal').map(({ id, methodId }) => methodId ?? id);
}

/** The agent's name in the result of `initialize`, in ACP 1 or 2. */
export function agentNameIn(result: unknown): string | undefined {
  const { agentInfo, info } = asObject(result);
  return asString(asObject(agentInfo ?? info).name);
}
