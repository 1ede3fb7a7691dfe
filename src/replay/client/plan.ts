import { hasMask, MASK } from '../../model/masks.js';
import { foldRun, type RunModel } from '../../model/run.js';
import { OPENS_SESSION } from '../../protocol/acp.js';
import type { Connection, Frame } from '../../protocol/frame.js';
import { TapsError } from '../../text/errors.js';
import { asArray, asObject, asObjects, asString, excerptJson, type JsonObject, parseJson } from '../../text/json.js';
import { commandLine, excerpt, printable } from '../../text/text.js';
import { framesOfOtherSessions, type Party } from '../choose.js';
import {
  isClientRequest,
  messagesOf,
  type Recorded,
  type RecordedRequest,
  type RecordedRun,
  rootSessionOf,
} from '../recorded.js';
import { folderMover, mapStrings, setValues } from '../rewrite.js';
import { ONLY_ASKS } from '../server/matching.js';
import { isFalseStart } from '../server/scripts.js';

/** What `replay client` is going to send. */
export interface Plan {
  run: RecordedRun;
  party: Party;
  cwd: string;
  /** Each connection is played to a process of its own. */
  connections: { connection: Connection; messages: Recorded[] }[];
  /** The part of the run that the new one is compared with. */
  baseline: RunModel;
  baselineFrames: Frame[];
  /** A line of the recorded client as it is sent, save for the ids that the live side will give. */
  prepare(line: string): string;
  /** Gives the recorded working folders and the live one the same name, within a JSON text. */
  withCommonFolders(json: string): string;
}

export interface Listing {
  /** What will be sent, in printable words and in order. */
  actions: string[];
  /** Requests that only ask or set up, and are not listed. */
  others: number;
  masked: boolean;
}

const COMMON_FOLDER = '/(cwd)';

export function planReplay(run: RecordedRun, party: Party, cwd: string, session?: string): Plan {
  const foreign = framesOfOtherSessions(run, session);
  const isForeign = (message: Recorded): boolean => {
    if (party.protocol === 'mcp' || session === undefined) return foreign.has(message.frame.number);
    const own = rootSessionOf(run.model.sessions, message.kind === 'request' ? (message.response ?? message) : message);
    return (own?.id ?? session) !== session;
  };
  const recorded = party.connections.map((connection) => ({ connection, all: messagesOf(run, [connection]) }));
  const offers = recorded
    .flatMap(({ all }) => all.filter(isClientRequest))
    .filter(({ method }) => method === 'initialize');
  const lastOffer = offers.at(-1)?.frame.number ?? 0;
  const isRetried = (message: Recorded): boolean => {
    const request = message.kind === 'request' ? message : message.request;
    if (!request?.fromClient) return false;
    if (party.protocol === 'mcp') return isFalseStart(request);
    return request.method === 'initialize' && !request.response && request.frame.number < lastOffer;
  };
  const left = new Set(foreign);
  const connections = recorded.flatMap(({ connection, all }) => {
    for (const message of all) if (isForeign(message) || isRetried(message)) left.add(message.frame.number);
    const messages = all.filter(({ frame }) => !left.has(frame.number));
    return messages.some(isClientRequest) ? { connection, messages } : [];
  });
  if (connections.length === 0)
    throw new TapsError('UNREADABLE', `Run ${excerpt(run.name)} has no request to ${excerpt(party.name)}.`);

  const ids = new Set(party.connections.map(({ id }) => id));
  const compared = run.model.connections.filter(({ id, parent }) => ids.has(id) || ids.has(parent ?? ''));
  const baselineFrames = run.frames.filter(({ number }) => !left.has(number));
  const baseline = foldRun(compared, baselineFrames);
  const folders = party.protocol === 'acp' ? baseline.sessions.map((each) => each.cwd) : [];
  return {
    run,
    party,
    cwd,
    connections,
    baseline,
    baselineFrames,
    prepare: (line) => moved(unmasked(line), folders, cwd),
    withCommonFolders: commonNamer(folders, cwd),
  };
}

export function listPlan(plan: Plan): Listing {
  const requests = plan.connections
    .flatMap(({ messages }) => messages)
    // A call that is sent with no id may be run all the same.
    .filter((message): message is RecordedRequest => message.fromClient && message.kind !== 'response')
    .filter(({ kind, method }) => kind === 'request' || !/^notifications\/|cancel(?:_request)?$/.test(method));
  const listed = requests.map(({ method, line }) =>
    actionsOf(method, asObject(asObject(parseJson(plan.prepare(line))).params)),
  );
  return {
    actions: listed.flat(),
    others: listed.filter((actions) => actions.length === 0).length,
    masked: requests.some(({ frame, line }) => frame.masked && hasMask(plan.prepare(line))),
  };
}

function actionsOf(method: string, params: JsonObject): string[] {
  const servers = asArray(params.mcpServers).map((server) => serverAction(asObject(server)));
  const { _meta, sessionId: _id, mcpServers: _servers, ...rest } = params;
  if (ONLY_ASKS.test(method)) return servers;
  if (method === 'tools/call')
    return [`call ${excerpt(String(params.name))} ${excerptJson(params.arguments ?? {}, 2000)}`];
  if (method !== 'session/prompt') return [`${excerpt(method)} ${excerptJson(rest, 2000)}`, ...servers];
  const blocks = asObjects(params.prompt);
  const text = blocks.map((block) => asString(block.text) ?? `[${String(block.uri ?? block.type)}]`).join(' ');
  return [`prompt ${excerptJson(text, 2000)}`, ...servers];
}

/** The command is never shortened: the file may be someone else's, and the agent runs what it says. */
function serverAction({ name, command, args, env, url }: JsonObject): string {
  const label = excerpt(String(name));
  if (command === undefined)
    return `have the agent connect to server ${label}: ${printable(String(url ?? 'over ACP'))}`;
  const variables = asObjects(env).map(
    (variable) =>
      `${variable.name}=${variable.value === process.env[String(variable.name)] ? '(yours)' : variable.value}`,
  );
  return `have the agent start server ${label}: ${commandLine([...variables, command, ...asArray(args)].map(String))}`;
}

/** A server's masked variable gets our own value. One that we lack is left out, and so is a masked header. */
function unmasked(line: string): string {
  if (!line.includes(MASK)) return line;
  const servers = asArray(asObject(asObject(parseJson(line)).params).mcpServers).map(asObject);
  const filled = (rows: unknown, own: NodeJS.ProcessEnv): JsonObject[] =>
    asObjects(rows)
      .map((row) => (row.value === MASK ? { ...row, value: asString(own[String(row.name)]) } : row))
      .filter(({ value }) => value !== undefined);
  const values = servers.flatMap(({ env, headers }, index) => [
    [`params.mcpServers.${index}.env`, filled(env, process.env)],
    [`params.mcpServers.${index}.headers`, filled(headers, {})],
  ]);
  return setValues(line, Object.fromEntries(values));
}

function commonNamer(folders: (string | null)[], cwd: string): (json: string) => string {
  const others = new Set(folders.flatMap((folder) => (folder === null || folder === cwd ? [] : folder)));
  if (others.size === 0) return (json) => json;
  // One folder may lie within another, so the longest goes first.
  const movers = [...others, cwd].sort((a, b) => b.length - a.length).map((one) => folderMover(one, COMMON_FOLDER));
  return (json) => mapStrings(json, (text) => movers.reduce((rest, mover) => mover(rest), text));
}

/** The commands of servers stay where they are: they are no part of the work. */
function moved(line: string, folders: (string | null)[], cwd: string): string {
  if (folders.length === 0) return line;
  const { method, params } = asObject(parseJson(line));
  const movers = [...new Set(folders)].map((folder) => folderMover(folder, cwd));
  const move = (text: string): string => movers.map((mover) => mover(text)).find((each) => each !== text) ?? text;
  return setValues(mapStrings(line, move), {
    'params.mcpServers': asObject(params).mcpServers,
    'params.cwd': OPENS_SESSION.test(String(method)) ? cwd : undefined,
  });
}
