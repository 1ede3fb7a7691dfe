import type { PlanEntry } from '@agentclientprotocol/sdk';
import type { Exchange } from '../../protocol/exchanges.js';
import type { Frame } from '../../protocol/frame.js';
import type { Response } from '../../protocol/message.js';
import { asNumber, asObject, asObjects, asString, type JsonObject, spell } from '../../text/json.js';
import type { Entry, FileEntry, Session } from '../session.js';
import { fileRequested, type OnResponse, permissionRequested, subjectOf } from './client-requests.js';
import { Messages } from './messages.js';
import { entryAt, type Moment } from './moment.js';
import { Reports } from './reports.js';
import { Settings } from './settings.js';
import { Terminals } from './terminals.js';
import { type CountingAgent, TokenCounter } from './token-counter.js';
import { SessionTurns } from './turns.js';

/** The lines that a read asked for. */
export interface ReadRange {
  line: number | undefined;
  limit: number | undefined;
}

/** Folds what one connection says of one session into that session. */
export class SessionFold {
  readonly session: Session;
  readonly turns: SessionTurns;
  readonly tokens: TokenCounter;
  readonly reports: Reports;
  readonly readRanges = new Map<FileEntry, ReadRange>();
  readonly #messages: Messages;
  readonly #terminals: Terminals;
  readonly settings: Settings;
  readonly #awaiting = new Map<Exchange, OnResponse>();
  readonly #agent: { version: number };
  #replay: { lastState?: JsonObject; answered?: boolean } | undefined;
  /** The session was resumed or forked, and has not been prompted since. */
  #hasPast = false;

  constructor(session: Session, agent: CountingAgent) {
    this.session = session;
    this.#agent = agent;
    this.reports = new Reports(session);
    this.tokens = new TokenCounter(session, agent, this.reports);
    this.turns = new SessionTurns(session, this.tokens);
    this.#messages = new Messages(session.entries);
    this.#terminals = new Terminals(session.entries);
    this.settings = new Settings(session);
  }

  beginReplay(): void {
    this.#replay = { lastState: this.#replay?.lastState };
    this.#messages.interrupt();
  }

  /** A replay may hold several states, and only its last is the present one. */
  endReplay(frame: Frame): void {
    if (this.#replay?.lastState) this.turns.stateChanged(this.#replay.lastState, frame);
    this.#replay = undefined;
  }

  clientAsked(exchange: Exchange, frame: Frame): void {
    const { method, params } = exchange.request;
    if (replaysHistory(exchange)) this.beginReplay();
    if (method === 'session/load' || method === 'session/resume') this.settings.opened();
    if (method === 'session/resume') this.#hasPast = true;
    if (method === 'tool_call/cancel') this.reports.cancel(params.toolCallId);
    if (method !== 'session/prompt') return;
    this.#hasPast = false;
    if (this.#replay?.answered) this.endReplay(frame);
    const turn = this.turns.prompted(exchange, frame, this.#agent.version);
    if (turn) this.#messages.prompted(params, { ...this.#moment(frame), turn, replayed: false });
  }

  agentAnswered(exchange: Exchange, response: Response, frame: Frame): void {
    const { method, params } = exchange.request;
    const mayGoOn = replaysHistory(exchange) && this.replaying && !response.error;
    if (replaysHistory(exchange) || method === 'session/fork') this.endReplay(frame);
    if (method === 'session/prompt') this.turns.answered(exchange, response, frame, this.#agent.version);
    if (response.error) return;
    this.session.cwd = asString(params.cwd) ?? this.session.cwd;
    this.settings.observe(asObject(response.result), this.#moment(frame));
    // Some agents answer first and send the history after. With no turn running, nothing else can come.
    if (mayGoOn && this.turns.running.length === 0) this.#replay = { answered: true };
    if (method === 'session/fork') this.#hasPast = true;
    if (method === 'session/new') this.tokens.sessionCreated();
    if (method === 'session/set_mode') this.settings.setMode(spell(params.modeId), this.#moment(frame));
    if (method === 'session/set_title') this.session.title = asString(params.title) ?? null;
    if (method === 'session/close') this.turns.close(frame);
  }

  /** Takes a request or notification of the agent's. */
  agentSent(method: string, params: JsonObject, exchange: Exchange | undefined, frame: Frame): void {
    if (method === 'session/update') {
      const update = asObject(params.update);
      if (this.#beginsUnaskedReplay(update)) this.#replay = { answered: true };
      this.#updated(update, this.#moment(frame));
      return;
    }
    // A request is never history.
    const moment = { ...this.#moment(frame), turn: this.turns.current, replayed: false };
    const onResponse = this.#requested(method, params, moment);
    if (exchange && onResponse) this.#awaiting.set(exchange, onResponse);
  }

  clientAnswered(exchange: Exchange, response: Response, frame: Frame): void {
    this.#awaiting.get(exchange)?.(response, frame);
    this.#awaiting.delete(exchange);
  }

  /** An agent takes a permission request back when it no longer needs the answer. */
  agentWithdrew(id: unknown): void {
    for (const { request, frame } of this.#awaiting.keys()) {
      const entry = request.id === id && this.session.entries.findLast((one) => one.frame === frame);
      if (entry && entry.kind === 'permission') entry.withdrawn = true;
    }
  }

  /** In v1 the user speaks only through a prompt, so the user's words outside a turn begin the history. */
  #beginsUnaskedReplay({ sessionUpdate }: JsonObject): boolean {
    const isIdle = !this.replaying && this.turns.running.length === 0;
    return this.#hasPast && isIdle && this.#agent.version < 2 && sessionUpdate === 'user_message_chunk';
  }

  #moment(frame: Frame): Moment {
    const replayed = this.replaying;
    return { frame, turn: replayed ? undefined : this.turns.current, replayed, version: this.#agent.version };
  }

  #requested(method: string, params: JsonObject, moment: Moment): OnResponse | undefined {
    const add = ([entry, onResponse]: [Entry, OnResponse?]): OnResponse | undefined => {
      this.session.entries.push(entry);
      return onResponse;
    };
    if (method.startsWith('terminal/')) return this.#terminals.requested(method, params, moment);
    if (method === 'fs/read_text_file') {
      const [read, onResponse] = fileRequested('read', params, moment);
      const [line, limit] = [asNumber(params.line), asNumber(params.limit)];
      if ((line ?? limit) !== undefined) this.readRanges.set(read, { line, limit });
      return add([read, onResponse]);
    }
    if (method === 'fs/write_text_file') return add(fileRequested('write', params, moment));
    if (method === 'mcp/message') return undefined;
    if (method !== 'session/request_permission')
      return add([{ kind: 'other', ...entryAt(moment, params), name: method, value: params }]);
    this.#messages.interrupt();
    const subject = subjectOf(params);
    return add(permissionRequested(params, subject && this.reports.update(subject, moment), moment));
  }

  #updated(update: JsonObject, moment: Moment): void {
    if (this.tokens.update(update, moment)) return;
    if (this.#messages.update(update, moment)) return;
    const { entries } = this.session;
    const name = asString(update.sessionUpdate) ?? '';
    const base = entryAt(moment, update);
    switch (name) {
      case 'tool_call':
      case 'tool_call_update':
      case 'tool_call_content_chunk':
        if (this.reports.update(update, moment).entry.frame === moment.frame.number) this.#messages.interrupt();
        break;
      case 'plan':
      case 'plan_update':
      case 'plan_removed': {
        const plan = asObject(update.plan ?? update);
        const steps = asObjects(plan.entries) as PlanEntry[];
        entries.push({ kind: 'plan', ...base, entries: steps, text: asString(plan.content) ?? null });
        break;
      }
      case 'terminal_update':
      case 'terminal_output_chunk':
        this.#terminals.update(update, moment);
        break;
      case 'current_mode_update':
      case 'config_option_update':
        this.settings.observe(update, moment);
        break;
      case 'usage_update':
        this.settings.usage(update, moment);
        break;
      case 'session_info_update':
        if (update.title !== undefined) this.session.title = asString(update.title) ?? null;
        break;
      case 'state_update':
        if (this.#replay?.answered) this.endReplay(moment.frame);
        if (this.#replay) this.#replay.lastState = update;
        else if (moment.version >= 2) this.turns.stateChanged(update, moment.frame);
        break;
      case 'replay_complete':
        this.endReplay(moment.frame);
        break;
      case 'subagent_update':
        break;
      default:
        entries.push({ kind: 'other', ...base, name, value: update });
    }
  }

  /** Takes a `subagent_update` of this session's, which is about the session `child`. */
  subagentChanged(child: Session, update: JsonObject, frame: Frame): void {
    if (update.title !== undefined) child.title = asString(update.title) ?? null;
    child.cwd = asString(update.cwd) ?? child.cwd ?? this.session.cwd;
    if (child.parent !== null) return;
    child.parent = this.session.id;
    const base = entryAt(this.#moment(frame), update);
    this.session.entries.push({ kind: 'subagent', ...base, session: child.id, title: child.title });
  }

  get replaying(): boolean {
    return this.#replay !== undefined;
  }
}

function replaysHistory({ request }: Exchange): boolean {
  return (
    request.method === 'session/load' || (request.method === 'session/resume' && Boolean(request.params.replayFrom))
  );
}
