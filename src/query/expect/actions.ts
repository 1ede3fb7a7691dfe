import { frameOf } from '../../model/call.js';
import type { Place } from '../../model/join/places.js';
import type { CallEvidence, RunModel } from '../../model/run.js';
import type { Entry, Session } from '../../model/session.js';
import type { JsonObject } from '../../text/json.js';
import { excerpt } from '../../text/text.js';
import type { Evidence, Scope } from '../call-filter.js';
import { placesIn } from '../call-turns.js';
import { endOfCall } from '../changes/writers.js';
import { type Fit, isPossible, mayBeIn } from '../fit.js';
import { findAgentGaps } from '../gaps.js';
import { boundsOf, type Counted } from './expectation.js';
import { type Candidate, type Judgement, judgeCount, type Subject, type Wording } from './judge.js';

// What expectations about files and about commands have in common.

/** A read, a write or a command: seen as a request to the editor, or only reported. */
export interface Action {
  session: Session;
  entry: Pick<Entry, 'frame' | 'turn'>;
  /** The editor or the disk shows it. */
  onWire: boolean;
  /** What a message calls it, if not by its frame. */
  label?: string;
  /** How the action compares with what is wanted, apart from its place and its witness. */
  fit: Fit;
  /** The action's path, or its command. */
  text: string;
  mayRepeat?: boolean;
}

/** A call that may have done such a thing without any report of it. */
export interface BlindSpot {
  evidence: CallEvidence;
  reason: string;
}

/** All that a run shows of one kind of action. */
export interface ActionKind extends Wording {
  /** Whether an editor with these capabilities does this for the agent, so that a tap sees it. */
  isOffered(clientCapabilities: JsonObject): boolean;
  actions: Action[];
  blindSpots: BlindSpot[];
  /** The calls that would have done such a thing, had they not been denied or failed. */
  undone: CallEvidence[];
  /** Blind spots that are no call. */
  otherGaps?: string[];
}

export function judgeActions(
  { model, backlogs }: Subject,
  expectation: Scope & Counted & { evidence?: Evidence },
  { noun, detail, isOffered, actions, blindSpots, undone, otherGaps = [] }: ActionKind,
): Judgement {
  const { evidence = 'wire' } = expectation;
  const candidates = actions
    .sort((one, other) => one.entry.frame - other.entry.frame)
    .map(({ session, entry, onWire, fit, text, label = `the ${noun} in frame ${entry.frame}` }): Candidate => {
      fit.place(expectation, placesIn(model, session, entry));
      if (!onWire && evidence === 'wire') fit.doubt('only the agent reported it (--evidence any takes its word)');
      return { fit, label, details: () => excerpt(text), frame: entry.frame };
    });
  const isAtWork = workInScope(model, expectation);
  const inScope = blindSpots.filter(({ evidence: one }) => isAtWork(one.places, frameOf(one.call), endOfCall(one)));
  const gaps = [
    ...backlogs,
    ...findAgentGaps(model, expectation),
    ...inScope.map(({ evidence: { call }, reason }) => `call ${call.number}, ${excerpt(call.tool, 60)}, ${reason}`),
    ...actions
      .filter(({ fit, mayRepeat }) => mayRepeat && isPossible(fit))
      .map(
        ({ entry }) =>
          `the ${noun} in frame ${entry.frame} may ${noun === 'command' ? 'have run more than once' : 'stand for several'}`,
      ),
    ...otherGaps,
  ];
  if (evidence === 'wire' && model.agents.some(({ clientCapabilities }) => !isOffered(clientCapabilities)))
    gaps.push('the client does not do this for the agent, so no tap could see it (--evidence any takes its word)');
  const judgement = judgeCount(candidates, expectation, gaps, { noun, detail });
  const stopped = undone.flatMap(({ call, places }) => {
    const details = (): string => `${excerpt(call.tool, 60)}, ${call.status}`;
    return mayBeIn(expectation, places) ? { label: `call ${call.number}`, details, frame: frameOf(call) } : [];
  });
  // A call that would have matched, but was denied or failed, explains more than an unrelated nearest miss.
  if (stopped.length > 0 && judgement.matches.length < boundsOf(expectation).min && !isNear(judgement.nearest))
    return { ...judgement, nearest: undefined, listed: ['Not done', stopped] };
  return { ...judgement, frame: judgement.frame ?? (inScope[0] && frameOf(inScope[0].evidence.call)) };
}

function isNear(miss: Candidate | undefined): boolean {
  return miss?.fit.differences.every(({ path }) => !['terminal', 'path', 'turn', 'session'].includes(path)) ?? false;
}

/** Makes a test of whether some work went on within the scope. Work that began in an earlier turn may have. */
export function workInScope({ sessions }: RunModel, scope: Scope) {
  const wanted = new Map(
    sessions.flatMap(({ id, turns }) => turns.filter(({ number }) => number === scope.turn).map((turn) => [id, turn])),
  );
  return (places: Place[], firstFrame: number, lastFrame: number): boolean => {
    const reached = places.map((place) => {
      const turn = wanted.get(place.session);
      return turn && firstFrame < turn.frame && turn.frame < lastFrame ? { ...place, turn: turn.number } : place;
    });
    return mayBeIn(scope, reached);
  };
}

/** The calls that no server got, and that may have done their work. */
export function builtInCalls({ calls }: RunModel): BuiltInCall[] {
  return calls.filter((one): one is BuiltInCall => one.unsent !== undefined && one.unsent.ran !== 'ruled-out');
}

export type BuiltInCall = CallEvidence & { [Key in 'unsent' | 'session' | 'report']: NonNullable<CallEvidence[Key]> };

/** Why a call may not have done its work. */
export function doubtOfCall({ unsent, denial }: BuiltInCall): string | undefined {
  if (unsent.ran === 'certain') return undefined;
  return denial ? 'it was denied, and may have run all the same' : 'it was not reported as a success';
}
