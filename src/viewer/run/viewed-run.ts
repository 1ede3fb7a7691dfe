import type { Call } from '../../model/call.js';
import { FrameSessions } from '../../model/frame-filter.js';
import { RunFold, type RunModel } from '../../model/run.js';
import type { PairedFrame } from '../../protocol/exchanges.js';
import type { Connection, Frame, Observation, RunSummary } from '../../protocol/frame.js';
import { TapsError } from '../../text/errors.js';
import { countWhile } from '../../text/lists.js';
import { excerpt } from '../../text/text.js';
import {
  type Detail,
  type Lanes,
  type List,
  listsFrames,
  type Overview,
  type Page,
  type Query,
  type RunQuestions,
} from '../api.js';
import type { Checked } from '../checks.js';
import { assertionsOf } from './assertions.js';
import { cardBlocks, frameDetail, itemDetail } from './details.js';
import { FrameIndex, type ReadFrames, range } from './frame-index.js';
import type { Item } from './items.js';
import { lanesOf } from './lanes.js';
import { type FrameList, listFrames, selectItems } from './lists.js';
import { problemFrames, problemItems, stepAmong } from './problems.js';
import { Snapshot } from './snapshot.js';

const CARD_LIMIT = 1200;

/** Where a run is stored. An exported file has no database, and its frames have no secrets. */
export interface Origin {
  db: string | null;
  /** An assertion is copied to be committed, so this takes the secrets out. */
  maskCall(call: Call): Call;
}

/** Answers the page's questions about one run, which is fed to it frame by frame. It does no I/O of its own. */
export class ViewedRun implements RunQuestions {
  /** How much of the run has been fed to it, from 0 to 1. */
  read = 0;
  readonly frames: FrameIndex;
  #summary: RunSummary;
  readonly #connections = new Map<string, Connection>();
  readonly #fold = new RunFold();
  readonly #sessions = new FrameSessions();
  #snapshot: Snapshot;
  /** The last list of each kind: scrolling asks for the same one again and again. */
  #frameList: [key: string, FrameList] | undefined;
  #itemList: [key: string, Item[]] | undefined;
  readonly #origin: Origin;

  constructor(summary: RunSummary, read: ReadFrames, origin: Origin = { db: null, maskCall: (call) => call }) {
    this.#origin = origin;
    this.frames = new FrameIndex(read);
    this.#summary = summary;
    this.#snapshot = new Snapshot(this.frames, this.#connections);
    this.update(summary);
  }

  update(summary: RunSummary): void {
    this.#summary = summary;
    this.#fold.include(summary.connections);
    for (const connection of summary.connections) this.#connections.set(connection.id, connection);
  }

  add(frame: Frame): PairedFrame {
    const paired = this.#fold.add(frame) ?? { frame, steps: [], unreadable: false };
    this.frames.add(paired);
    if (this.#connections.get(frame.connection)?.protocol === 'acp') this.#sessions.add(paired);
    return paired;
  }

  observe(observation: Observation): void {
    this.#fold.observe(observation);
  }

  /** Makes the model of all frames so far. A part of a run is never judged: what is still to be read may clear a call. */
  settle(check: (model: RunModel) => Checked, asOf?: number): void {
    // The old model goes first, so that a long run never holds two.
    this.#snapshot = new Snapshot(this.frames, this.#connections);
    this.#frameList = undefined;
    this.#itemList = undefined;
    const model = this.#fold.model(asOf);
    const folded = { model, checked: check(model), sessionOf: this.#sessions.of(model) };
    this.#snapshot = new Snapshot(this.frames, this.#connections, folded);
    this.read = 1;
  }

  overview(): Overview {
    return this.#snapshot.overview(this.#summary, this.read);
  }

  rows({ start, count, ...list }: Query<'rows'>): Page {
    const snapshot = this.#snapshot;
    if (listsFrames(list.view)) {
      const { numbers, searched } = this.#framesOf(list);
      const total = numbers?.length ?? this.frames.count;
      const wanted = numbers?.slice(start, start + count) ?? range(start + 1, Math.min(count, total - start));
      const rows = Array.from(this.frames.read(wanted), (frame) => snapshot.frameRow(frame, list.filter.grep));
      return { total, start, rows, searched };
    }
    const items = this.#itemsOf(list);
    const rows = items.slice(start, start + count).map((item) => {
      if (list.view === 'conversation') return { ...snapshot.cardRow(item), blocks: cardBlocks(item, CARD_LIMIT) };
      if (list.view === 'changes') return snapshot.changeRow(item);
      return list.view === 'calls' ? snapshot.callRow(item) : snapshot.itemRow(item);
    });
    const caveat = list.view === 'changes' ? snapshot.changes.caveatOf(list.filter.session) : undefined;
    return { total: items.length, start, rows, searched: 1, caveat };
  }

  locate({ select, ...list }: Query<'locate'>): number | null {
    const item = this.#itemFor(select);
    const frame = this.#frameNumberOf(select) ?? item?.frame;
    if (frame === undefined) return null;
    if (listsFrames(list.view)) {
      const { numbers, searched } = this.#framesOf(list);
      if (searched < 1 && (numbers?.at(-1) ?? 0) < frame) return null;
      return Math.max(0, (numbers ? countWhile(numbers, (number) => number <= frame) : frame) - 1);
    }
    const items = this.#itemsOf(list);
    const finding = item?.findings?.[0];
    const standsFor = ({ findings }: Item): boolean => findings?.[0] === finding;
    const ownFinding =
      finding && items.find(({ subject }) => subject.kind === 'finding' && subject.repeats.some(standsFor));
    const exact = [item, ownFinding, ...(item ? this.#snapshot.changes.counterpartsOf(item) : []), item?.parent]
      .map((own) => (own ? items.findIndex(({ id }) => id === own.id) : -1))
      .find((index) => index !== -1);
    const before = items.findLastIndex((other) => other.frame <= frame && other.subject.kind !== 'facts');
    return exact ?? Math.max(0, before);
  }

  problem({ select, by, ...list }: Query<'problem'>): string | null {
    const { numbers } = listsFrames(list.view) ? this.#framesOf(list) : {};
    const ids = listsFrames(list.view) ? problemFrames(this.#snapshot, numbers) : problemItems(this.#itemsOf(list));
    return stepAmong(ids, { select, by });
  }

  lanes({ select, near, ...list }: Query<'lanes'>): Lanes {
    const items = this.#itemsOf(list);
    const selected = select === undefined ? undefined : this.#itemFor(select);
    return lanesOf(this.#snapshot, items, selected && items.includes(selected) ? selected : undefined, near);
  }

  detail({ select, limit }: Query<'detail'>): Detail | null {
    const number = this.#frameNumberOf(select);
    const [frame] = number === undefined ? [] : this.frames.read([number]);
    const item = this.#snapshot.withId(select);
    if (frame) return frameDetail(this.#snapshot, frame, limit);
    if (!item) return null;
    const call = 'evidence' in item.subject ? item.subject.evidence.call : undefined;
    const { db, maskCall } = this.#origin;
    const assertions = call && assertionsOf(maskCall(call), item.findings ?? [], { db, run: this.#summary.name });
    return { ...itemDetail(this.#snapshot, item, limit), assertions };
  }

  #frameNumberOf(select: string): number | undefined {
    const number = Number(/^frame-([1-9]\d*)$/.exec(select)?.[1]);
    return number <= this.frames.count ? number : undefined;
  }

  #itemFor(select: string): Item | undefined {
    return this.#snapshot.withId(select) ?? this.#snapshot.items.withFrame(this.#frameNumberOf(select) ?? null);
  }

  #framesOf({ view, filter }: List): FrameList {
    const key = JSON.stringify([view, filter, this.frames.count]);
    if (this.#frameList?.[0] !== key || this.#frameList[1].searched < 1)
      this.#frameList = [key, listFrames(this.#snapshot, this.#summary.connections, view, filter)];
    return this.#frameList[1];
  }

  #itemsOf({ view, filter }: List): Item[] {
    const key = JSON.stringify([view, filter]);
    if (this.#itemList?.[0] !== key) this.#itemList = [key, selectItems(this.#snapshot, view, filter)];
    return this.#itemList[1];
  }
}

/** Passes each of the page's questions on to the run that it is about. */
export function questionsAbout(find: (name: string) => RunQuestions | undefined): RunQuestions {
  const open = ({ run }: { run: string }): RunQuestions => {
    const viewed = find(run);
    if (!viewed) throw new TapsError('NO_RUN', `There is no run ${excerpt(run)}.`);
    return viewed;
  };
  return {
    overview: (query) => find(query.run)?.overview(query) ?? null,
    rows: (query) => open(query).rows(query),
    locate: (query) => open(query).locate(query),
    problem: (query) => open(query).problem(query),
    lanes: (query) => open(query).lanes(query),
    detail: (query) => open(query).detail(query),
  };
}
