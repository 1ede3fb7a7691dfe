import { lineOfCommand } from '../../model/agents/profile.js';
import { type CallStatus, frameOf } from '../../model/call.js';
import { diskOfTurns, type TurnDisk } from '../../model/disk/turn-disk.js';
import type { CallEvidence, RunModel } from '../../model/run.js';
import type { Entry, Session, Turn } from '../../model/session.js';
import { countWhile } from '../../text/lists.js';
import { excerpt } from '../../text/text.js';
import { liveEntries, placesIn, turnsOfCalls } from '../call-turns.js';
import { type Edit, editOfRequest, editsOfCall } from './edits.js';
import { endOfCall, endOfEntry, mayDetach, typedLineOf, unseenAccessOf } from './writers.js';

/** A shell line that an agent ran, or asked to. */
export interface Command {
  /** The call's number is null for a terminal that no report is about. */
  call: number | null;
  command: string;
  status: CallStatus;
  exitCode: number | null;
}

/** A command, a subagent or a tool that may write files which no report names. */
export interface Writer {
  call: number | null;
  /** A label such as `call 4, npm test`. */
  label: string;
  /** The writer's command, if it has one. */
  line: string;
  /** The writer's first and last frames. The last is infinite for work that may go on in the background. */
  start: number;
  end: number;
}

/** All that the witnesses show of one turn, with that of its subagents. */
export interface TurnWork {
  session: Session;
  turn: Turn;
  /** This is undefined if the turn's tap had no `--tap-files`. */
  disk: TurnDisk | undefined;
  calls: CallEvidence[];
  edits: Edit[];
  /** The turn's commands, in the order in which they ended. */
  commands: (Command & { frame: number })[];
  /** All that may have written files in this turn, also work from earlier turns that may still go on. */
  writers: Writer[];
}

/**
 * A later turn is told of at most this many writers that outlive their own turn. One is enough to rule an accusation
 * out.
 */
const MAX_CARRIED = 8;

export function workOfTurns(model: RunModel): TurnWork[] {
  const disks = diskOfTurns(model);
  const tops = model.sessions.filter(({ parent }) => parent === null);
  const all = tops
    .flatMap((session) =>
      session.turns.map(
        (turn): TurnWork => ({ session, turn, disk: disks.get(turn), calls: [], edits: [], commands: [], writers: [] }),
      ),
    )
    .sort((one, other) => one.turn.frame - other.turn.frame);
  const byTurn = new Map(all.map((work) => [work.turn, work]));
  const byPlace = new Map(all.map((work) => [`${work.turn.connection} ${work.turn.number} ${work.session.id}`, work]));
  const workOfEntry = (session: Session, entry: Entry): TurnWork | undefined => {
    const place = placesIn(model, session, entry).at(-1);
    return (
      byPlace.get(`${session.connection} ${place?.turn} ${place?.session}`) ??
      byTurn.get(session.turns[(entry.turn ?? 0) - 1] as Turn)
    );
  };
  const writers: Writer[] = [];

  const turnsOf = turnsOfCalls(model.sessions);
  const linked = new Set<Entry>();
  for (const evidence of model.calls) {
    const work = byTurn.get(turnsOf(evidence).at(-1) as Turn);
    work?.calls.push(evidence);
    work?.edits.push(...editsOfCall(evidence));
    work?.commands.push(...commandsOfCall(evidence));
    for (const request of evidence.unsent?.requests ?? []) linked.add(request);
    if (unseenAccessOf(evidence, 'write')) writers.push(writerOfCall(evidence));
  }
  for (const { session, entry, ran, denial } of model.loneCommands) {
    const [line, exitCode] = [entry.command ?? '', entry.kind === 'terminal' ? entry.exitCode : null];
    const ending = exitCode === null ? 'pending' : exitCode === 0 ? 'success' : 'error';
    const status = ran !== 'ruled-out' ? ending : denial ? 'denied' : 'error';
    const frame = entry.endFrame ?? entry.frame;
    workOfEntry(session, entry)?.commands.push({ call: null, command: line, status, exitCode, frame });
    const end = mayDetach(line) ? Number.POSITIVE_INFINITY : endOfEntry(entry);
    if (ran !== 'ruled-out')
      writers.push({ call: null, label: `the command ${excerpt(line, 60)}`, line, start: entry.frame, end });
  }
  for (const [session, entry] of liveEntries(model)) {
    if (entry.kind === 'file' && entry.action === 'write' && !linked.has(entry))
      workOfEntry(session, entry)?.edits.push(editOfRequest(session, entry));
    const end = entry.kind === 'subagent' && (workOfEntry(session, entry)?.turn.endFrame ?? Number.POSITIVE_INFINITY);
    if (end)
      writers.push({ call: null, label: `the subagent of frame ${entry.frame}`, line: '', start: entry.frame, end });
  }
  spreadWriters(writers, all);
  for (const { edits, commands } of all)
    for (const list of [edits, commands]) list.sort((one, other) => one.frame - other.frame);
  return all;
}

/** Gives each turn the writers that were at work during it, whichever session began them. */
function spreadWriters(writers: Writer[], all: TurnWork[]): void {
  writers.sort((one, other) => one.start - other.start);
  let carried: Writer[] = [];
  let next = 0;
  for (const work of all) {
    const { frame, endFrame } = work.turn;
    const first = countWhile(writers, ({ start }) => start < frame);
    carried = [...carried, ...writers.slice(next, first)].filter(({ end }) => end > frame).slice(-MAX_CARRIED);
    next = first;
    const last = countWhile(writers, ({ start }) => start < (endFrame ?? Number.POSITIVE_INFINITY));
    work.writers = [...carried, ...writers.slice(first, last)];
  }
}

function writerOfCall(evidence: CallEvidence): Writer {
  const { call, reportEnd, wire, death } = evidence;
  const line = typedLineOf(evidence);
  // A server that died has no answer to end its call, and does no more work either.
  const isOpen = wire && !death?.isCertain ? wire.endFrame === null : reportEnd === undefined;
  const end = isOpen || mayDetach(line) ? Number.POSITIVE_INFINITY : endOfCall(evidence);
  return {
    call: call.number,
    label: `call ${call.number}, ${excerpt(line || call.tool, 60)}`,
    line,
    start: frameOf(call),
    end,
  };
}

function commandsOfCall({ call, unsent, reportEnd }: CallEvidence): TurnWork['commands'] {
  if (unsent?.claims.role !== 'shell') return [];
  const { command: given } = unsent.claims;
  const command = given && given.source !== 'guess' ? lineOfCommand(given) : (call.reported?.title ?? call.tool);
  return [
    { call: call.number, command, status: call.status, exitCode: call.exitCode, frame: reportEnd ?? frameOf(call) },
  ];
}
