import type { ExchangeRecord } from '../../model/exchange-log.js';
import type { SessionOfFrame } from '../../model/frame-filter.js';
import type { CallEvidence, RunModel } from '../../model/run.js';
import type { Entry, Session, Turn } from '../../model/session.js';
import type { JudgedFile, TurnChanges } from '../../query/changes/judge-turns.js';
import type { Finding } from '../../query/check/findings.js';
import { repeatKey } from '../../query/check/repeats.js';
import { getOrAdd } from '../../text/lists.js';

export type Subject =
  | { kind: 'turn'; turn: Turn }
  | { kind: 'entry'; entry: Entry }
  /** `wire` is the part of a reported call that a server saw. */
  | { kind: 'call' | 'wire'; evidence: CallEvidence }
  | { kind: 'exchange'; exchange: ExchangeRecord }
  /** `repeats` has all the findings of its kind, itself among them. */
  | { kind: 'finding'; finding: Finding; repeats: Item[] }
  /** What happened in a turn, in a few words under its answer. */
  | { kind: 'facts'; work: TurnChanges }
  | { kind: 'change'; work: TurnChanges; file: JudgedFile }
  | { kind: 'command'; work: TurnChanges; command: TurnChanges['commands'][number] }
  /** Why a turn's changes may not be all. */
  | { kind: 'caveat'; work: TurnChanges; text: string };

/** Something that happened in a run, in the place where the timeline shows it. */
export interface Item {
  /** The id is made of a frame's or a call's number, so that links stay good. */
  id: string;
  subject: Subject;
  /** The item's first frame, by which it is ordered. */
  frame: number;
  session: string | null;
  parent?: Item;
  children?: Item[];
  findings?: Finding[];
  /** The item is a call, a command or a turn that ended in an error. */
  hasFailed?: boolean;
}

/** A run's model as a tree: turns hold what happened in them, and a reported call its permission and its wire call. */
export class Items {
  /** The items in order, each followed by all that it holds. */
  readonly timeline: Item[] = [];
  readonly calls: Item[] = [];
  readonly findings: Item[] = [];
  readonly #byId = new Map<string, Item>();
  readonly #byFrame = new Map<number, Item>();
  readonly #roots: Item[] = [];

  constructor(model?: RunModel, findings: Finding[] = [], sessionOf?: SessionOfFrame) {
    if (!model) return;
    const turns = new Map(model.sessions.map((session) => [session.id, this.#addSession(session, model)]));
    for (const evidence of model.calls) {
      const { session, turn } = evidence.call;
      this.#addCall(evidence, turns.get(session ?? '')?.get(turn));
    }
    const allTurns = [...turns.values()].flatMap((own) => [...own.values()]);
    this.#addExchanges(model, allTurns);
    const keyOf = repeatKey(model.connections);
    const kinds = new Map<string, Item[]>();
    const listed = new Set<string>();
    for (const finding of findings) {
      const [key, owner] = [keyOf(finding), this.ownerOf(finding)];
      const session = owner?.session ?? sessionOf?.(finding.frame ?? 0) ?? null;
      const item = this.#addFinding(
        finding,
        session,
        getOrAdd(kinds, key, () => []),
      );
      // A finding is shown on what it is about, or else as a row of its own, which stands for its repeats too.
      if (owner) owner.findings = [...(owner.findings ?? []).slice(0, 19), finding];
      else if (listed.size < listed.add(key + session).size) this.#roots.push(item);
    }
    const walk = (items: Item[] = []): void => {
      for (const item of items.sort((a, b) => a.frame - b.frame)) {
        this.timeline.push(item);
        if (item.children) walk(item.children);
      }
    };
    walk(this.#roots);
  }

  withId(id: string): Item | undefined {
    return this.#byId.get(id);
  }

  /** The item that a frame is part of. A message owns only its first chunk. */
  withFrame(frame: number | null): Item | undefined {
    return this.#byFrame.get(frame ?? 0);
  }

  ownerOf({ call, frame }: Finding): Item | undefined {
    return this.withId(`call-${call}`) ?? this.withFrame(frame);
  }

  /** Returns the items of its turns, by number. */
  #addSession({ id: session, turns, entries }: Session, model: RunModel): Map<number | null, Item> {
    const turnItems = new Map<number | null, Item>();
    for (const turn of turns)
      turnItems.set(turn.number, this.#add(`turn-${turn.frame}`, { kind: 'turn', turn }, session));
    const reports = new Map<string | null, Item>();
    for (const entry of entries) {
      const turn = entry.replayed ? undefined : turnItems.get(entry.turn);
      const evidence = entry.kind === 'tool-call' ? model.calls[(entry.call ?? 0) - 1] : undefined;
      if (evidence && entry.kind === 'tool-call') {
        reports.set(entry.toolCallId, this.#add(`call-${entry.call}`, { kind: 'call', evidence }, session, turn));
      } else {
        const call = entry.kind === 'permission' ? reports.get(entry.toolCallId) : undefined;
        this.#add(`entry-${entry.frame}`, { kind: 'entry', entry }, session, call ?? turn);
      }
    }
    return turnItems;
  }

  #addCall(evidence: CallEvidence, turn: Item | undefined): void {
    const { number, session, wire } = evidence.call;
    const reported = this.withId(`call-${number}`);
    if (reported && wire) this.#add(`wire-${number}`, { kind: 'wire', evidence }, session, reported);
    this.calls.push(reported ?? this.#add(`call-${number}`, { kind: 'call', evidence }, session, turn));
  }

  /** Adds the exchanges that no other item stands for, each within the turn that it fell in. */
  #addExchanges({ exchanges }: RunModel, turns: Item[]): void {
    const waiting = turns.sort((a, b) => b.frame - a.frame);
    let latest: Item | undefined;
    for (const exchange of exchanges) {
      const { frame, session } = exchange;
      while ((waiting.at(-1)?.frame ?? frame) < frame) latest = waiting.pop();
      if (this.withFrame(frame) && this.withFrame(frame)?.subject.kind !== 'exchange') continue;
      const endFrame = latest?.subject.kind === 'turn' ? (latest.subject.turn.endFrame ?? frame) : 0;
      const turn = frame <= endFrame && (session ?? latest?.session) === latest?.session ? latest : undefined;
      this.#add(`exchange-${frame}`, { kind: 'exchange', exchange }, session, turn);
    }
  }

  #addFinding(finding: Finding, session: string | null, repeats: Item[]): Item {
    const id = `finding-${this.findings.length + 1}`;
    const subject = { kind: 'finding', finding, repeats } as const;
    const item: Item = { id, subject, frame: finding.frame ?? 0, session, findings: [finding] };
    this.findings.push(item);
    repeats.push(item);
    this.#byId.set(id, item);
    return item;
  }

  #add(wantedId: string, subject: Subject, session: string | null, parent?: Item): Item {
    const frames = framesOf(subject);
    // One frame can hold a batch of messages.
    const id = this.#byId.has(wantedId) ? `${wantedId}.${this.#byId.size}` : wantedId;
    const hasFailed =
      subject.kind === 'turn'
        ? !!subject.turn.error
        : subject.kind === 'call' && subject.evidence.call.status === 'error';
    const item: Item = { id, subject, frame: frames[0] ?? 0, session, parent, hasFailed };
    this.#byId.set(id, item);
    for (const frame of frames) if (!this.#byFrame.has(frame)) this.#byFrame.set(frame, item);
    if (parent) parent.children ??= [];
    (parent?.children ?? this.#roots).push(item);
    return item;
  }
}

/** The first finding of each kind, which stands for the others among these. */
export function withoutRepeats(findings: Item[]): Item[] {
  const kinds = new Map<Item[], Item[]>();
  return findings.flatMap((item) => {
    if (item.subject.kind !== 'finding') return [];
    const repeats = getOrAdd(kinds, item.subject.repeats, () => []);
    return repeats.push(item) === 1 ? { ...item, subject: { ...item.subject, repeats } } : [];
  });
}

/** The numbers of a subject's frames, in order. */
export function framesOf(subject: Subject): number[] {
  const known = (...frames: (number | null)[]): number[] => frames.filter((frame) => frame !== null);
  switch (subject.kind) {
    case 'turn':
      return known(subject.turn.frame, subject.turn.endFrame);
    case 'entry': {
      const { entry } = subject;
      return entry.kind === 'tool-call'
        ? entry.frames
        : known(entry.frame, 'endFrame' in entry ? entry.endFrame : null);
    }
    case 'call':
      return subject.evidence.frames;
    case 'wire':
      return known(subject.evidence.call.wire?.frame ?? null);
    case 'exchange':
      return known(subject.exchange.frame, subject.exchange.responseFrame);
    case 'finding':
      return known(subject.finding.frame);
    case 'facts':
    case 'change':
    case 'command':
    case 'caveat':
      return [];
  }
}
