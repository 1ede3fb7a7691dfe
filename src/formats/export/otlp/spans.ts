import { type Attributes, SpanKind } from '@opentelemetry/api';
import type { ReadableSpan } from '@opentelemetry/sdk-trace-base';
import type { Call } from '../../../model/call.js';
import { describeError } from '../../../model/error-words.js';
import { META_PREFIX } from '../../../model/mcp/server.js';
import { type CallEvidence, foldRun } from '../../../model/run.js';
import type { Turn } from '../../../model/session.js';
import { agentNameIn } from '../../../protocol/acp.js';
import type { Connection } from '../../../protocol/frame.js';
import { sessionsWithin, turnsOfCalls } from '../../../query/call-turns.js';
import type { Run } from '../../../query/run.js';
import { RunView } from '../../../query/run-view.js';
import { read } from '../../../store/reader.js';
import { asObject, asString, type JsonObject, stringifyJson } from '../../../text/json.js';
import { exportedRun } from '../exported-run.js';
import type { ExportOptions } from '../options.js';
import { type SpanFields, spanMaker } from './span-factory.js';

export interface OtlpOptions extends ExportOptions {
  /** Adds prompts, answers, arguments, results and the messages of errors. */
  payloads?: boolean;
}

/** What a span needs from the exchanges around its turn or call. */
interface WireFacts {
  connections: Map<string, Connection>;
  /** The result of each connection's `initialize`. */
  handshakes: Map<string, JsonObject>;
  /** The `_meta` of the request in each frame. */
  metas: Map<number, JsonObject>;
}

/** A trace for each turn, with its calls below it. A call outside any turn is a trace of its own. */
export function spansOfRun(run: Run, options: OtlpOptions = {}): ReadableSpan[] {
  const { session, payloads = false, ...masking } = options;
  const { name, model } = read(run.db, (reader) => {
    const view = RunView.open(reader, run.name);
    const exported = exportedRun(view, masking);
    const folded = foldRun(exported.connections, exported.frames(), view.asOf);
    if (session !== undefined) view.requireSession(folded, session);
    return { name: exported.name, model: folded };
  });
  const connections = new Map(model.connections.map((connection) => [connection.id, connection]));
  const facts: WireFacts = { connections, handshakes: new Map(), metas: new Map() };
  for (const { connection, method, frame, params, result } of model.exchanges) {
    if (method === 'initialize' && result) facts.handshakes.set(connection, asObject(result));
    if (params._meta !== undefined) facts.metas.set(frame, asObject(params._meta));
  }
  const makeSpan = spanMaker(name, connections);

  // Every span is made, so that a session's are the same with and without the others.
  const ofTurns = new Map<Turn, ReadableSpan>();
  const spans: [session: string | null, span: ReadableSpan][] = [];
  const sessions = new Map(model.sessions.map((one) => [one.id, one]));
  for (const { id, parent, turns } of model.sessions) {
    for (const turn of turns) {
      const above = sessions.get(parent ?? '')?.turns.findLast(({ frame }) => frame < turn.frame);
      const span = makeSpan({ ...turnFields(turn, facts, payloads), parent: above && ofTurns.get(above) });
      ofTurns.set(turn, span);
      spans.push([id, span]);
    }
  }
  const turnsOf = turnsOfCalls(model.sessions);
  for (const evidence of model.calls) {
    const [turn] = turnsOf(evidence);
    const { session: own } = evidence.call;
    const fields = callFields(evidence, (turn ?? sessions.get(own ?? ''))?.connection, facts, payloads);
    spans.push([own, makeSpan({ ...fields, parent: turn && ofTurns.get(turn) })]);
  }
  const meant = new Set<string | null>(sessionsWithin(model.sessions, session).map(({ id }) => id));
  return spans.filter(([own]) => session === undefined || meant.has(own)).map(([, span]) => span);
}

function turnFields(turn: Turn, facts: WireFacts, payloads: boolean): SpanFields {
  const { connection, session, number, startedAt, endedAt, stopReason, tokens, cost, error } = turn;
  const agent = agentName(connection, facts);
  const messages = (role: string, content: string, more = {}): string | undefined =>
    payloads && content ? stringifyJson([{ role, parts: [{ type: 'text', content }], ...more }]) : undefined;
  const failure = turn.cancelled ? 'cancelled' : stopReason === 'error' ? '_OTHER' : undefined;
  return {
    name: `invoke_agent ${agent}`,
    kind: SpanKind.CLIENT,
    connection,
    identity: ['turn', session, number],
    startedAt,
    endedAt,
    meta: facts.metas.get(turn.frame),
    errorType: error ? String(error.code ?? '_OTHER') : failure,
    errorMessage: payloads && error ? describeError(error) : undefined,
    attributes: {
      'gen_ai.operation.name': 'invoke_agent',
      // ACP does not say whose model an agent uses, and the agent is what the client calls.
      'gen_ai.provider.name': agent,
      'gen_ai.agent.name': agent,
      'gen_ai.conversation.id': session,
      'gen_ai.usage.input_tokens': tokens?.input,
      'gen_ai.usage.output_tokens': tokens?.output,
      'gen_ai.usage.cache_read.input_tokens': tokens?.cachedRead || undefined,
      'gen_ai.usage.cache_creation.input_tokens': tokens?.cachedWrite || undefined,
      'gen_ai.response.finish_reasons': stopReason === null ? undefined : [stopReason],
      'gen_ai.input.messages': messages('user', turn.prompt),
      'gen_ai.output.messages': messages('assistant', turn.answer, { finish_reason: stopReason ?? '' }),
      'agent_taps.turn': number,
      'agent_taps.frame': turn.frame,
      'agent_taps.tokens.may_be_partial': tokens?.mayBePartial || undefined,
      'agent_taps.tokens.may_be_cumulative': tokens?.mayBeCumulative || undefined,
      'agent_taps.cost.amount': cost?.amount,
      'agent_taps.cost.currency': cost?.currency,
    },
  };
}

function callFields(
  evidence: CallEvidence,
  agent: string | undefined,
  facts: WireFacts,
  payloads: boolean,
): SpanFields {
  const { call, report, frames } = evidence;
  const { wire, reported, status, error, startedAt, durationMs } = call;
  const tool = payloads ? call.tool : toolWithoutPayload(evidence);
  const payload = (value: unknown): string | undefined =>
    payloads && value !== null && value !== undefined ? stringifyJson(value) : undefined;
  const code = error?.code === undefined ? undefined : String(error.code);
  const failure = status === 'error' ? (code ?? 'tool_error') : status;
  return {
    name: `${reported ? 'execute_tool' : 'tools/call'} ${tool}`,
    kind: reported ? SpanKind.INTERNAL : SpanKind.CLIENT,
    connection: wire?.connection ?? agent ?? '',
    identity: wire ? ['sent', wire.requestId] : ['reported', call.session, reported?.toolCallId],
    startedAt,
    endedAt: status === 'pending' ? null : startedAt + (durationMs ?? 0),
    meta: wire ? facts.metas.get(wire.frame) : report?.meta,
    errorType: status === 'success' || status === 'pending' ? undefined : failure,
    errorMessage: payloads && error ? describeError(error) : undefined,
    attributes: {
      'gen_ai.operation.name': 'execute_tool',
      'gen_ai.tool.name': tool,
      'gen_ai.tool.call.id': reported?.toolCallId,
      'gen_ai.conversation.id': call.session ?? undefined,
      'gen_ai.tool.call.arguments': payload(call.arguments),
      'gen_ai.tool.call.result': payload(wire ? call.result : (report?.rawOutput ?? reported?.text)),
      ...(wire && mcpAttributes(wire, facts)),
      'rpc.response.status_code': code,
      'agent_taps.server': call.server ?? undefined,
      'agent_taps.status': status,
      'agent_taps.verdict': call.verdict ?? undefined,
      'agent_taps.frame': wire?.frame ?? frames[0],
    },
  };
}

/** A tool with no name is known by its title, which may be a whole command line. */
function toolWithoutPayload({ call, report }: CallEvidence): string {
  if (!report || call.wire || call.server !== null || report.name === call.tool) return call.tool;
  return call.tool !== report.title && /^[\w-]+$/.test(call.tool) ? call.tool : report.toolKind;
}

/** The name that its tap was given, or else its own. */
function agentName(id: string, { handshakes, connections }: WireFacts): string {
  const { name = '', nameGuessed } = connections.get(id) ?? {};
  return (nameGuessed && agentNameIn(handshakes.get(id))) || name;
}

function mcpAttributes({ connection, requestId, frame }: NonNullable<Call['wire']>, facts: WireFacts): Attributes {
  const { protocol, url } = facts.connections.get(connection) ?? {};
  const handshake = protocol === 'mcp' ? facts.handshakes.get(connection) : undefined;
  const version = facts.metas.get(frame)?.[`${META_PREFIX}protocolVersion`] ?? handshake?.protocolVersion;
  return {
    'mcp.method.name': 'tools/call',
    'mcp.protocol.version': asString(version),
    'jsonrpc.request.id': requestId === null ? undefined : String(requestId),
    'network.transport': url ? 'tcp' : 'pipe',
  };
}
