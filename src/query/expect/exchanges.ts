import { sessionOf } from '../../model/acp/sessions.js';
import { hasCrashed, hasExitStatus } from '../../model/endings.js';
import { type ExchangeRecord, FETCHES } from '../../model/exchange-log.js';
import { mayBeNamed, type RecordedServer } from '../../model/mcp/server-names.js';
import { pairFrames } from '../../protocol/exchanges.js';
import { asObject, asString } from '../../text/json.js';
import { excerpt } from '../../text/text.js';
import { placesIn } from '../call-turns.js';
import { Fit } from '../fit.js';
import { findAgentGaps, findServerGaps, unknownServer } from '../gaps.js';
import { untappedServerInReports } from '../unseen-work.js';
import { describeName, type NamePattern, nameMatcher, nameTest } from '../value-matchers.js';
import type { ExpectationOf } from './expectation.js';
import { type Candidate, type Judgement, judgeCount, type Subject } from './judge.js';

/** A request with its outcome, or a notification, which has none. */
type Message = Pick<
  ExchangeRecord,
  'connection' | 'protocol' | 'from' | 'method' | 'params' | 'session' | 'frame' | 'masked'
> &
  Partial<ExchangeRecord>;

type Fetch = Partial<ExpectationOf<'resource'> & ExpectationOf<'prompt'>>;

/** Some methods of each protocol, and at least one of each family. Spaces separate them. */
const METHODS = {
  acp: `initialize authenticate logout session/new session/load session/prompt session/update session/cancel
    session/set_mode session/request_permission fs/read_text_file fs/write_text_file terminal/create terminal/kill
    auth/login providers/list tool_call/cancel mcp/message nes/start document/didOpen proxy/successor $/cancel_request
    elicitation/create elicitation/complete`,
  mcp: `initialize ping tools/list tools/call resources/list resources/read prompts/list prompts/get tasks/get
    sampling/createMessage roots/list logging/setLevel completion/complete notifications/message notifications/cancelled
    subscriptions/listen server/discover elicitation/create`,
};

/** The requests whose answer is awaited. Others, such as a subscription, may stay open to the end. */
const WORK = ['tools/call', FETCHES.resource.method, FETCHES.prompt.method];

export function judgeFetches(subject: Subject, expectation: Fetch): Judgement {
  const { model, backlogs } = subject;
  const kind = expectation.resource === undefined ? 'prompt' : 'resource';
  const { method, key, noun } = FETCHES[kind];
  const { [kind]: name = '', arguments: equal, argumentsInclude } = expectation;
  // All rounds of `input_required` are one fetch.
  const requests = model.exchanges.filter((one) => one.method === method && one.protocol === 'mcp' && !one.retried);
  const candidates = compareAll(subject, requests, expectation, (fit, { params }) => {
    fit.compare(kind, nameMatcher(name), params[key]);
    fit.compareObject('arguments', equal, argumentsInclude, params.arguments ?? {});
  });
  const gaps = [...backlogs, ...gapsOfMessages(model, expectation)];
  return judgeCount(candidates, expectation, gaps, { noun, detail: [`of ${describeName(name)}`] });
}

export function judgeMethods(subject: Subject, expectation: ExpectationOf<'method'>): Judgement {
  const { model, backlogs } = subject;
  const { method, from, params, paramsInclude, server } = expectation;
  const name = nameMatcher(method);
  const messages = [...model.exchanges, ...notificationsOf(subject, nameTest(method))];
  messages.sort((one, other) => one.frame - other.frame);
  const candidates = compareAll(subject, messages, expectation, (fit, message) => {
    fit
      .compare('method', name, message.method)
      .compare('from', from, message.from)
      .compareObject('params', params, paramsInclude, message.params);
    if (from === 'agent' && message.protocol === 'mcp' && message.from === 'client')
      fit.missNearly('in MCP, the agent is the client', 'from');
  });
  const protocol = protocolOf(method);
  const isAcp = protocol === 'acp' || from === 'agent';
  const isMcp = protocol === 'mcp' || server !== undefined || from === 'server';
  const gaps = [...backlogs];
  if (isAcp || (!isMcp && model.agents.length > 0)) gaps.push(...findAgentGaps(model, expectation));
  if (isAcp) gaps.push(...unknownServer(model, { server }));
  else {
    if (isMcp) gaps.push(...gapsOfMessages(model, expectation));
    else gaps.push(...findServerGaps(model, expectation), ...untappedServerInReports(model, expectation.session));
    gaps.push(...unreadableAnswers(subject, server));
  }
  const detail = [`of method ${describeName(method)}`];
  return judgeCount(candidates, expectation, [...new Set(gaps)], { noun: 'message', detail });
}

/** The one protocol that has such a method, or others of its family. Undefined if both have, or neither. */
function protocolOf(method: NamePattern): string | undefined {
  const test = nameTest(method);
  const family = typeof method === 'string' ? /^[^/]+\//.exec(method)?.[0] : undefined;
  const isMeant = (one: string): boolean => test(one) || (family !== undefined && one.startsWith(family));
  const [first, second] = Object.entries(METHODS).filter(([, methods]) => methods.split(/\s+/).some(isMeant));
  return second ? undefined : first?.[0];
}

/** No report tells of these messages, so any server that had no tap may have had them. */
function gapsOfMessages(model: Subject['model'], { server, session }: Fetch): string[] {
  const gaps = findServerGaps(model, { server, session });
  if (server !== undefined || gaps.length > 0) return gaps;
  return model.servers.length === 0 ? ['no server was tapped in this run'] : untappedServerInReports(model, session);
}

function compareAll(
  { model, masks }: Subject,
  messages: Message[],
  fields: Fetch,
  compare: (fit: Fit, message: Message) => void,
): Candidate[] {
  const serverOf = new Map<Message | string, RecordedServer>();
  for (const server of model.servers) {
    if (server.fold.serverId === null) serverOf.set(server.fold.connection.id, server);
    else for (const record of server.fold.log.records) serverOf.set(record, server);
  }
  const ambiguous = new Set<Message>(model.servers.flatMap(({ fold }) => [...fold.log.ambiguous]));
  const lossy = new Set(model.connections.filter(({ complete }) => !complete).map(({ id }) => id));
  const ended = new Map(model.connections.filter(hasExitStatus).map((one) => [one.id, one]));
  const { status, result, resultInclude, server: name, session } = fields;

  return messages.map((message): Candidate => {
    const fit = new Fit(message.masked, masks);
    const server = serverOf.get(message) ?? serverOf.get(message.connection);
    compare(fit, message);
    if (name !== undefined && !server?.names.includes(name)) {
      if ((server && mayBeNamed(server, name)) || (!server && message.protocol === 'mcp'))
        fit.doubt('its server is not known');
      else fit.compare('server', name, server?.names[0]);
    }
    const own =
      session !== undefined &&
      model.sessions.findLast(
        ({ id, frame }) => id === message.session && frame <= (message.responseFrame ?? message.frame),
      );
    if (message.protocol === 'acp' && own)
      fit.place({ session }, placesIn(model, own, { turn: null, frame: message.frame }));
    else if (message.protocol === 'acp') fit.compare('session', session, message.session);
    else if (model.sessions.length > 1 || server?.fold.connection.parent === null)
      fit.doubt('it cannot be placed in one session', session);

    const gone = message.status === 'pending' && message.from === 'client' ? ended.get(message.connection) : undefined;
    // A script between two taps may hide how the server ended.
    const dead = gone && [...(server?.innerTaps ?? []), gone].find(hasCrashed);
    const outcome = dead ? 'error' : message.status;
    const mayBeAnswered = lossy.has(message.connection) || (server?.fold.unreadableResponse ?? 0) > message.frame;
    if (ambiguous.has(message) || (message.status === 'pending' && mayBeAnswered))
      fit.doubt('its response is not known', status, result, resultInclude);
    else {
      // An ordinary exit may be a death, or the end of a server that was told to stop.
      if (gone && !dead && status === 'error' && WORK.includes(message.method))
        fit.doubt(`the process ${model.endings.describe(gone, 'before it had answered')}`);
      else fit.compare('status', status, outcome);
      fit.compareObject('result', result, resultInclude, message.result);
    }
    const details = (): string =>
      `${excerpt(message.method)} from the ${message.from}${outcome ? `, ${outcome}` : ''}${dead ? `: the process ${model.endings.describe(dead, 'meanwhile')}` : ''}`;
    return { fit, label: `frame ${message.frame}`, details, frame: message.frame };
  });
}

/** The model keeps no notifications, since a run can have millions. */
function* notificationsOf({ model, frames }: Subject, isMeant: (method: string) => boolean): Generator<Message> {
  const connections = model.connections.filter(({ id }) => !model.secondTaps.has(id));
  const protocols = new Map(connections.map(({ id, protocol }) => [id, protocol]));
  for (const { frame, steps } of pairFrames(connections, frames())) {
    const { connection, from, number, masked } = frame;
    for (const step of steps) {
      if (step.kind !== 'notification') continue;
      const { method, params } = step.message;
      const common = { connection, frame: number, masked, session: sessionOf(step) ?? null };
      if (isMeant(method)) yield { ...common, protocol: protocols.get(connection) ?? 'mcp', from, method, params };
      const inner = method === 'mcp/message' ? asString(params.method) : undefined;
      const sender = from === 'client' ? 'server' : 'client';
      if (inner !== undefined && isMeant(inner))
        yield { ...common, protocol: 'mcp', from: sender, method: inner, params: asObject(params.params) };
    }
  }
}

/** A server's line that we cannot read may have been a request or a notification of its own. */
function unreadableAnswers({ model }: Subject, name: string | undefined): string[] {
  return model.servers
    .filter(
      (server) => server.fold.unreadableResponse !== undefined && (name === undefined || mayBeNamed(server, name)),
    )
    .map(({ fold }) => `frame ${fold.unreadableResponse} is no JSON-RPC that we can read`);
}
