import { MASK } from '../../model/masks.js';
import { chosenKind, clientOffers } from '../../protocol/acp.js';
import type { RequestId, Response } from '../../protocol/message.js';
import { asArray, asObject, asString, type JsonObject } from '../../text/json.js';
import { excerpt } from '../../text/text.js';
import type { Peer } from '../peer.js';
import type { Playback, Reporter } from '../playback.js';
import type { Recorded, RecordedNotification, RecordedRequest } from '../recorded.js';
import { folderMover, mapStrings, setValues } from '../rewrite.js';
import type { RecordedSession } from './scripts.js';

/** The live client, and what a replay may ask of it. */
export interface LiveClient {
  peer: Peer;
  version: number;
  speed: number;
  sideEffects: boolean;
  /** The client's `clientCapabilities`. */
  capabilities: JsonObject;
  warn: Reporter['warn'];
}

/** The id and working folder of a live session. */
export interface SessionAddress {
  id: string;
  cwd: string;
}

type Outgoing = RecordedRequest | RecordedNotification;

/** Any other request may change something: an extension's method can do anything. */
const HARMLESS_REQUEST = /^(?:session\/request_permission|elicitation\/create|fs\/read_text_file)$/;
const ACTS = /^(?:fs|terminal|mcp)\//;

/** Carries the messages of a recorded session into a live one, and holds back those that would act. */
export class Outlet {
  readonly #client: LiveClient;
  readonly #recorded: RecordedSession | undefined;
  readonly #live: SessionAddress | undefined;
  readonly #move: (text: string) => string;
  /** The live id of each recorded terminal that the client has created and not released. */
  readonly #terminals = new Map<string, string>();
  #denied = false;

  constructor(client: LiveClient, recorded?: RecordedSession, live?: SessionAddress) {
    this.#client = client;
    this.#recorded = recorded;
    this.#live = live;
    this.#move = folderMover(recorded?.model.cwd ?? null, live?.cwd ?? null);
  }

  rewrite(line: string): string {
    return mapStrings(line, (text, key) => {
      if (key === 'terminalId') return this.#terminals.get(text) ?? text;
      if (/sessionId$/i.test(String(key))) return (text === this.#recorded?.model.id && this.#live?.id) || text;
      return this.#move(text);
    });
  }

  /** A response answers the live request `id`. For a request that reached the client, this returns the wait for its answer. */
  send(message: Recorded, id: RequestId, playback: Playback): Promise<void> | undefined {
    if (message.kind === 'response') return void this.#client.peer.write(setValues(this.rewrite(message.line), { id }));
    const terminal = asString(message.params.terminalId);
    if (message.method.startsWith('terminal/') && terminal !== undefined && !this.#terminals.has(terminal))
      return undefined;
    const reason = this.#reasonToHoldBack(message);
    if (reason !== undefined) {
      const subject = asString(message.params.path ?? message.params.command) ?? '';
      this.#client.warn(`Not sent: ${excerpt(`${message.method} ${this.#move(subject)}`.trim())} (${reason}).`);
      return undefined;
    }
    const line = this.rewrite(setValues(message.line, this.#substitutes(message)));
    const answer = this.#client.peer.forward(message, line);
    if (message.method === 'terminal/release') this.#terminals.delete(terminal ?? '');
    return answer?.then((response) => {
      if (response && message.kind === 'request') this.#answered(message, response, playback);
    });
  }

  /** A denial holds for the rest of its turn. */
  beginTurn(): void {
    this.#denied = false;
  }

  /** Ends the commands of a turn that was cut short. */
  releaseTerminals(): void {
    for (const terminalId of this.#terminals.values()) this.#release(terminalId);
    this.#terminals.clear();
  }

  #release(terminalId: string): void {
    void this.#client.peer.request('terminal/release', { sessionId: this.#live?.id, terminalId });
  }

  #reasonToHoldBack({ kind, method, params }: Outgoing): string | undefined {
    if (!clientOffers(this.#client.capabilities, method)) return 'the client does not offer it';
    if (kind === 'request' ? HARMLESS_REQUEST.test(method) : !ACTS.test(method)) return undefined;
    if (!this.#client.sideEffects) return 'side effects are not allowed';
    return this.#denied && params.terminalId === undefined ? 'a permission was denied in this turn' : undefined;
  }

  #substitutes({ method, params }: Outgoing): JsonObject {
    if (method === 'terminal/create')
      return { 'params.env': asArray(params.env).filter((variable) => asObject(variable).value !== MASK) };
    const key = method === 'session/update' ? 'update' : 'toolCall';
    const items = asArray(asObject(params[key]).content).map((item, index) => [
      `params.${key}.content.${index}`,
      this.#inPlaceOfTerminal(asObject(item)),
    ]);
    return Object.fromEntries(items);
  }

  /** A client cannot show a terminal that it never created, so it gets the recorded output as text. */
  #inPlaceOfTerminal({ type, terminalId }: JsonObject): JsonObject | undefined {
    if (type !== 'terminal' || this.#terminals.has(String(terminalId))) return undefined;
    const entry = this.#recorded?.model.entries.find(
      (each) => each.kind === 'terminal' && each.terminalId === terminalId,
    );
    if (entry?.kind !== 'terminal' || entry.by !== 'client') return undefined;
    return { type: 'content', content: { type: 'text', text: `$ ${entry.command}\n${entry.output}` } };
  }

  #answered(request: RecordedRequest, live: Response, { isStopped }: Playback): void {
    const [was, is] = [request.response, live].map((response) => asString(asObject(response?.result).terminalId));
    if (request.method === 'terminal/create' && is !== undefined) {
      // Nothing would ever end a command that was still being created when its turn was cut short.
      if (isStopped || was === undefined) this.#release(is);
      else this.#terminals.set(was, is);
    }
    if (request.method !== 'session/request_permission' || isStopped) return;

    const [recorded, chosen] = [request.response, live].map((response) => chosenKind(request.params, response));
    const allows = (kind = ''): boolean => kind.startsWith('allow');
    if (allows(recorded) === allows(chosen)) return;
    this.#denied ||= !allows(chosen);
    // A client that cancels may dismiss the request first.
    const sequel = chosen === 'cancelled' ? '' : ' The turn goes on as recorded.';
    const describe = (kind = 'none of the options'): string => excerpt(kind);
    this.#client.warn(
      `The client's answer is ${describe(chosen)}, and the recorded one (frame ${request.frame.number}) ` +
        `was ${describe(recorded)}.${sequel}`,
    );
  }
}
