// The client knows only the session that it opened, so a subagent may send it requests under that one's id.

import type { Exchange } from '../../protocol/exchanges.js';
import { asObject, asString, type JsonObject, spell } from '../../text/json.js';
import { append, MAX_COMPARED } from '../../text/lists.js';
import { subjectOf } from './client-requests.js';
import type { Report } from './reports.js';
import type { SessionFold } from './session-fold.js';

const OF_AGENT = /^(session\/request_permission$|fs\/|terminal\/)/;

/** The id of the subagent's session that an update announces. An agent may do that in an update of its own making. */
export function childIdIn(update: JsonObject): string | undefined {
  const { sessionUpdate, sessionId, child_session_id, childSessionId, subagentSessionId } = update;
  return asString(
    sessionUpdate === 'subagent_update' ? sessionId : (child_session_id ?? childSessionId ?? subagentSessionId),
  );
}

/** Finds the session whose work a request is. */
export class Subagents {
  readonly #children = new Map<SessionFold, SessionFold[]>();
  readonly #senders = new WeakMap<Exchange, SessionFold>();
  readonly #terminals = new Map<string, SessionFold>();

  add(parent: SessionFold, child: SessionFold): void {
    append(this.#children, parent, child);
  }

  /** `named` is the session that the request names. `result` is that of its response, once there is one. */
  senderOf(named: SessionFold, exchange: Exchange, result: unknown): SessionFold {
    const { method, params } = exchange.request;
    const children = this.#children.get(named);
    if (!children || !OF_AGENT.test(method)) return named;
    const keyOf = (terminalId: unknown): string => `${named.session.id} ${spell(terminalId)}`;
    const hasItsCall = ({ reports }: SessionFold): boolean =>
      reports.all.slice(-MAX_COMPARED).some((report) => report.endFrame === null && isAbout(report, params));
    const find = (): SessionFold | undefined => {
      if (params.terminalId !== undefined) return this.#terminals.get(keyOf(params.terminalId));
      return hasItsCall(named) ? named : children.slice(-MAX_COMPARED).findLast(hasItsCall);
    };
    // A response to a request from before the first subagent belongs where that request went.
    const sender = this.#senders.get(exchange) ?? (result === undefined ? find() : undefined) ?? named;
    this.#senders.set(exchange, sender);
    if (method === 'terminal/create' && result) this.#terminals.set(keyOf(asObject(result).terminalId), sender);
    return sender;
  }
}

/** Whether a request has a call's id, its path, or its command. */
function isAbout({ entry }: Report, params: JsonObject): boolean {
  const subject = subjectOf(params);
  if (subject) return spell(subject.toolCallId) === entry.toolCallId;
  const input = asObject(entry.rawInput);
  if (params.path !== undefined)
    return [...Object.values(input), ...entry.locations.map((one) => asObject(one).path)].includes(params.path);
  const line = asString(input.command);
  return Boolean(line && [params.command, params.args].flat().join(' ').includes(line));
}
