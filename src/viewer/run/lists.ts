import { connectionsNamed } from '../../model/frame-filter.js';
import { type Connection, SENDERS } from '../../protocol/frame.js';
import type { CallFilter } from '../../query/call-filter.js';
import { describeFile } from '../../query/changes/changes.js';
import { factsOf } from '../../query/changes/facts.js';
import { isCertain } from '../../query/fit.js';
import { matchCall } from '../../query/match.js';
import type { Filter, View } from '../api.js';
import type { ChangeItems } from './change-items.js';
import { type Item, type Items, type Subject, withoutRepeats } from './items.js';
import type { Snapshot } from './snapshot.js';

export interface FrameList {
  /** Undefined stands for all of the run's frames. */
  numbers: number[] | undefined;
  searched: number;
}

/** The frames that `taps frames` prints for the same filter, as far as a search has come. */
export function listFrames(snapshot: Snapshot, connections: Connection[], view: View, filter: Filter): FrameList {
  const { frames } = snapshot;
  const { method, connection, session, grep } = filter;
  const from = view === 'stderr' ? 'stderr' : filter.from;
  if (!(from || method || connection || session || grep)) return { numbers: undefined, searched: 1 };
  if (from && !SENDERS.some((sender) => sender === from)) return { numbers: [], searched: 1 };
  const hasShape = frames.selector(
    { from: SENDERS.find((sender) => sender === from), method },
    connection ? connectionsNamed({ connections }, connection) : undefined,
  );
  const inSession =
    session && view === 'stderr'
      ? duringSession(snapshot, connections, session)
      : (number: number) => !session || snapshot.sessionOf(number) === session;
  const selects = (number: number): boolean => hasShape(number) && inSession(number);
  if (grep) {
    const { hits, covered } = frames.search(grep);
    return { numbers: hits.filter(selects), searched: covered < frames.count ? covered / frames.count : 1 };
  }
  const numbers: number[] = [];
  for (let number = 1; number <= frames.count; number++) if (selects(number)) numbers.push(number);
  return { numbers, searched: 1 };
}

export function selectItems({ items, changes }: Snapshot, view: View, filter: Filter): Item[] {
  const { session, grep, tool, server, status, verdict } = filter;
  const text = grep?.toLowerCase();
  const hasText = (item: Item): boolean => !text || mentions(searchedPartOf(item.subject), text);
  const inSession = (item: Item): boolean => !session || item.session === session;
  if (view === 'findings') return withoutRepeats(items.findings.filter((item) => inSession(item) && hasText(item)));
  if (view === 'calls') {
    const callFilter = { tool, server, status, verdict, session } as CallFilter;
    return items.calls.filter(
      (item) => 'evidence' in item.subject && isCertain(matchCall(item.subject.evidence, callFilter)) && hasText(item),
    );
  }

  const listed = view === 'changes' ? changes.list : withFacts(items, changes);
  const all = listed.filter((item) => inSession(item) && (view !== 'conversation' || isSaid(item)));
  if (!text) return all;
  // What matches is shown within its turn and its call.
  const kept = new Set(all.filter(hasText).flatMap((item) => [item, item.parent, item.parent?.parent]));
  return all.filter((item) => kept.has(item));
}

/** Each turn ends with its facts, so that a reader can hold them against the answer. */
function withFacts({ timeline }: Items, changes: ChangeItems): Item[] {
  const list: Item[] = [];
  let facts: Item | undefined;
  for (const item of timeline) {
    if (!item.parent) {
      if (facts) list.push(facts);
      facts = changes.factsUnder(item);
    }
    list.push(item);
  }
  return facts ? [...list, facts] : list;
}

function isSaid({ session, subject }: Item): boolean {
  return session !== null && ['turn', 'entry', 'call', 'facts'].includes(subject.kind);
}

function searchedPartOf(subject: Subject): unknown {
  if (subject.kind === 'facts') return factsOf(subject.work);
  if (subject.kind === 'change')
    return [describeFile(subject.work, subject.file), subject.file.seen?.records.map(({ hunks }) => hunks)];
  if (subject.kind === 'command') return subject.command;
  if (subject.kind === 'caveat') return subject.text;
  if (subject.kind === 'turn') return [subject.turn.stopReason, subject.turn.error];
  if (subject.kind === 'entry') return subject.entry;
  if (subject.kind === 'exchange') return subject.exchange;
  if (subject.kind === 'finding') return subject.finding;
  return [subject.evidence.call, subject.evidence.report];
}

/** Whether any text within a value has this, which is in lower case. */
function mentions(value: unknown, text: string): boolean {
  if (typeof value === 'string') return value.toLowerCase().includes(text);
  return typeof value === 'object' && value !== null && Object.values(value).some((member) => mentions(member, text));
}

/**
 * Tells which frames came while a session was at work, on its agent's connection or on those of its servers. A line on
 * stderr names no session, so it goes with each that had a turn running, and else with the one that was heard of last.
 */
function duringSession(snapshot: Snapshot, connections: Connection[], session: string): (frame: number) => boolean {
  const { frames, items } = snapshot;
  const parents = new Map(connections.map(({ id, parent }) => [id, parent]));
  const agents = new Set(connections.flatMap(({ id, protocol }) => (protocol === 'acp' ? id : [])));
  const agentOf = (frame: number): string | undefined => {
    const own = frames.connectionOf(frame) ?? '';
    return [own, parents.get(own) ?? ''].find((id) => agents.has(id));
  };

  const isDuring = new Uint8Array(frames.count + 1);
  for (const item of items.timeline)
    if (item.session === session && item.subject.kind === 'turn')
      isDuring.fill(1, item.frame, item.subject.turn.endFrame ?? undefined);
  const ownAgents = new Set<string | undefined>([undefined]);
  const latest = new Map<string | undefined, string>();
  for (let frame = 1; frame <= frames.count; frame++) {
    const [agent, named] = [agentOf(frame), snapshot.sessionOf(frame)];
    if (named) latest.set(agent, named).set(undefined, named);
    if (named === session) ownAgents.add(agent);
    if (latest.get(agent) === session) isDuring[frame] = 1;
  }
  return (frame) => isDuring[frame] === 1 && ownAgents.has(agentOf(frame));
}
