import { hasCrashed } from '../../model/endings.js';
import { sizeOf } from '../../os/paths.js';
import { lacksProgram, Supervised } from '../../os/supervised.js';
import { within } from '../../os/waits.js';
import { peerOf } from '../../protocol/frame.js';
import type { Response } from '../../protocol/message.js';
import { reportOn } from '../../query/check/run-check.js';
import { compareValues, type Ignored, ignoring, type ValueChange } from '../../query/diff/changes.js';
import { diffRuns, diffSideOf, type RunDiff } from '../../query/diff/diff.js';
import { Recording } from '../../query/recording.js';
import { type Tap, tapAgent, tapServer } from '../../query/tap-process.js';
import { TapsError } from '../../text/errors.js';
import { asObject, isObject, type JsonObject } from '../../text/json.js';
import { commandLine, excerpt } from '../../text/text.js';
import { Peer } from '../peer.js';
import type { RecordedRequest } from '../recorded.js';
import { describe, ONLY_ASKS } from '../server/matching.js';
import { BrokenOff, Conversation, type TurnEnds } from './conversation.js';
import { latePermissions } from './late-permissions.js';
import type { Plan } from './plan.js';

export interface ClientReplayOptions {
  command: [string, ...string[]];
  /** The default is a temporary database, which is kept only if the runs are not the same. */
  db: string | undefined;
  run: string;
  mask: boolean;
  timeoutMs: number;
  ignore?: string[];
}

export interface ClientReplay {
  outcome: RunDiff['outcome'];
  diff: RunDiff;
  deviations: Deviation[];
  /** The database that holds the new run. */
  db: string | null;
}

/** A difference that the calls of the two runs do not show. */
export interface Deviation {
  message: string;
  differences: ValueChange[];
}

interface Comparison {
  deviations: Deviation[];
  /** What could not be compared, such as a masked value. */
  doubts: string[];
}

const EXIT_GRACE_MS = 2000;
const STDERR_CHARACTERS = 2000;

/** Plays each connection of the plan to a new process of the command, behind a tap, and compares the two runs. */
export async function replayClient(plan: Plan, options: ClientReplayOptions): Promise<ClientReplay> {
  const { db, run, mask, ignore } = options;
  const [program, ...args] = options.command;
  const settings = { db, run, mask, name: plan.party.name };
  // Like is compared with like: an agent's servers are tapped if they were in the recording.
  const tapMcp = plan.baseline.servers.length > 0;
  const tap =
    plan.party.protocol === 'acp'
      ? tapAgent(program, args, { ...settings, tapMcp })
      : tapServer(program, args, settings);
  let kept = false;
  try {
    const parts: Comparison[] = [];
    for (const one of plan.connections) parts.push(...(await playConnection(plan, one, tap, options)));
    const live = diffSideOf(tap.run());
    parts.push(...latePermissions(plan, live.model).map(told));
    const deviations = parts.flatMap((part) => part.deviations);
    // Some rules apply only to a process that was seen to start. A fault that the log has too is no new one.
    const connections = plan.baseline.connections.map((one) => ({ ...one, command: one.command ?? options.command }));
    const { findings } = reportOn({
      model: { ...plan.baseline, connections },
      backlogs: [],
      frames: () => plan.baselineFrames,
    });
    const doubts = parts.flatMap((part) => part.doubts);
    const how = { ignore, doubts, withCommonFolders: plan.withCommonFolders };
    const diff = diffRuns({ ...plan.run, model: plan.baseline, findings }, live, how);
    const outcome = deviations.length > 0 ? 'fail' : diff.outcome;
    kept = db !== undefined || outcome !== 'pass';
    return { outcome, diff, deviations, db: kept ? tap.db : null };
  } finally {
    if (!kept) tap.remove();
  }
}

/** Adding to a run would compare what it held before, too. */
export function requireUnused(db: string | undefined, name: string): void {
  if (db !== undefined && sizeOf(db) > 0 && new Recording(db).runs().some((run) => run.name === name))
    throw new TapsError('USAGE', `There is already a run ${excerpt(name)}. Give --new-run another name.`);
}

async function playConnection(
  plan: Plan,
  { connection, messages }: Plan['connections'][number],
  tap: Tap,
  options: ClientReplayOptions,
): Promise<Comparison[]> {
  const ignored = ignoring(options.ignore ?? []);
  const live = new Supervised(tap.command, tap.args, { cwd: plan.cwd, env: process.env as Record<string, string> });
  const stderr = live.keepStderr(STDERR_CHARACTERS);
  const conversation = new Conversation(
    plan,
    messages,
    new Peer(plan.party.protocol, 'client', live.child.stdout, live.child.stdin),
    options.timeoutMs,
  );
  let brokenOff: BrokenOff | undefined;
  try {
    await conversation.play();
  } catch (error) {
    if (!(error instanceof BrokenOff)) throw error;
    brokenOff = error;
  } finally {
    await live.end(EXIT_GRACE_MS);
  }

  const ending = await within(EXIT_GRACE_MS, live.closed);
  const said = stderr().trim() === '' ? '' : `\n${stderr().trim().replace(/^/gm, '  ')}`;
  if (conversation.responses.size === 0 && lacksProgram(ending))
    throw new TapsError('USAGE', `Cannot start ${commandLine(options.command)}:${said}`);
  const noun = peerOf(plan.party.protocol);
  const mayBeServer = noun === 'agent' && conversation.responses.size === 0 && plan.baseline.servers.length > 0;
  const hint = mayBeServer ? '\n  If the command is a server, name the recorded one with --server.' : '';
  // The process may have crashed after its last answer, or only have minded how it was stopped.
  const endedWorse = connection.exitCode === 0 && ending?.exitCode && hasCrashed({ ...connection, ...ending });
  return [
    ...(endedWorse ? [doubted(`the live ${noun} exited with ${ending.exitCode}, and the recorded one with 0`)] : []),
    ...[...conversation.responses].map(([request, response]) => compared(plan, request, response, ignored)),
    ...conversation.turnEnds().map(comparedTurnEnds),
    ...conversation.surprises.map((request) =>
      told(`The ${noun} asked what the recorded client never answered, and was refused: ${request}`),
    ),
    ...(brokenOff ? [] : conversation.unasked()).map((request) =>
      told(`The ${noun} no longer asked ${describe(request)} (frame ${request.frame.number})`),
    ),
    ...(brokenOff ? [told(`The ${noun} ${brokenOff.message}.${said}${hint}`)] : []),
  ];
}

function told(message: string): Comparison {
  return { deviations: [{ message, differences: [] }], doubts: [] };
}

function doubted(doubt: string): Comparison {
  return { deviations: [], doubts: [doubt] };
}

function compared({ party }: Plan, request: RecordedRequest, live: Response, ignored: Ignored): Comparison {
  const recorded = request.response;
  const name = party.protocol === 'acp' ? excerpt(request.method) : describe(request);
  const subject = `response to ${name} (frame ${request.frame.number})`;
  if (!recorded) {
    // The comparison of runs has the calls, and a client may well leave while it waits for a list or a setting.
    const isOpen =
      party.protocol === 'mcp'
        ? request.method !== 'tools/call' && !ONLY_ASKS.test(request.method)
        : request.method === 'session/prompt' || Boolean(live.error);
    return { deviations: [], doubts: isOpen ? [`the recording has no ${subject}`] : [] };
  }
  const endingOf = (response: Response): JsonObject =>
    party.protocol === 'acp' ? endingOfAgent(response) : ignored.strip(endingOfServer(request.method, response));
  const [first, second] = [endingOf(recorded), endingOf(live)];
  const parts = ['result', 'error'].map((key) => compareValues(key, [first[key], second[key]], recorded.frame.masked));
  const differences = parts.flatMap(({ found }) => found);
  return {
    deviations: differences.length > 0 ? [{ message: `The ${subject} differs`, differences }] : [],
    doubts: parts.flatMap(({ hidden }) => hidden).map((path) => `${excerpt(path)} is masked in the ${subject}`),
  };
}

/** In ACP v2 the stop reason is in an update, and not in the prompt's response. */
function comparedTurnEnds([recorded, live]: TurnEnds): Comparison {
  const [first, second] = [recorded, live].map(({ params }) => asObject(params.update).stopReason);
  const { found: differences } = compareValues('stopReason', [first, second], false);
  const message = `The end of a turn (frame ${recorded.frame.number}) differs`;
  return { deviations: differences.length > 0 ? [{ message, differences }] : [], doubts: [] };
}

/** An agent's responses are full of its own ids, so only how each request ended is compared. */
function endingOfAgent({ result, error }: Response): JsonObject {
  if (error) return { error: { code: error.code, message: error.message } };
  return { result: { stopReason: asObject(result).stopReason } };
}

/** A server's version changes with each release. Of a cursor it counts only that there is a further page. */
function endingOfServer(method: string, { result, error }: Response): JsonObject {
  // The comparison of runs has a call's last answer, and not what the server asked before it.
  if (method === 'tools/call') return { result: { inputRequests: asObject(result).inputRequests } };
  if (error) return { error };
  // It also has how tasks ended, and the definitions of tools over all their pages.
  if (method.startsWith('tasks/')) return { result: {} };
  if (!isObject(result)) return { result };
  const { _meta, serverInfo: _info, requestState: _state, nextCursor, ...rest } = result;
  if (method === 'tools/list') return { result: { ...rest, tools: undefined, resultType: undefined } };
  return { result: { ...rest, ...(typeof nextCursor === 'string' && { nextCursor: '…' }) } };
}
