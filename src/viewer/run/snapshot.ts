import { CALL_STATUSES, type Call } from '../../model/call.js';
import type { SessionOfFrame } from '../../model/frame-filter.js';
import type { RunModel } from '../../model/run.js';
import { type Connection, type Frame, type RunSummary, SENDERS } from '../../protocol/frame.js';
import { changeToShow, describeFile } from '../../query/changes/changes.js';
import type { Finding } from '../../query/check/findings.js';
import { append } from '../../text/lists.js';
import type { Overview, Row, SessionSummary } from '../api.js';
import type { Checked } from '../checks.js';
import { jsonOf } from './blocks.js';
import { remarksOn } from './call-detail.js';
import { ChangeItems } from './change-items.js';
import { type FrameIndex, SUMMARY_LENGTH } from './frame-index.js';
import { type Headline, headlineOf } from './headlines.js';
import { type Item, Items, withoutRepeats } from './items.js';
import { sessionSummary } from './sessions.js';

/** What an offline file holds besides frames. */
export interface CheckedRun {
  summary: RunSummary;
  asOf: number;
  checked: Checked;
}

/** All that is made from the whole of a run. */
export interface Folded {
  model: RunModel;
  checked: Checked;
  sessionOf: SessionOfFrame;
}

export const EDITOR = 'Editor';
const MAX_CHOICES = 500;
const MAX_CALLS_OF_ROW = 5;

/** A run's model at one moment, and the rows that stand for its parts. It is empty until the run has been read. */
export class Snapshot {
  readonly frames: FrameIndex;
  readonly folded: Folded | undefined;
  readonly items: Items;
  readonly changes: ChangeItems;
  readonly sessions: SessionSummary[];
  /** The part of an overview that changes only with the model. */
  readonly #ofModel;
  readonly #connections: Map<string, Connection>;
  readonly #serverNames: Map<string, string>;
  /** Each session's place in the list, if there are several. */
  readonly #sessionNumbers: Map<string | null, number>;
  readonly #findingsByFrame = new Map<number | null, Finding[]>();

  constructor(frames: FrameIndex, connections: Map<string, Connection>, folded?: Folded) {
    this.frames = frames;
    this.folded = folded;
    this.items = new Items(folded?.model, folded?.checked.findings, folded?.sessionOf);
    this.changes = new ChangeItems(this.items, folded?.model);
    this.#connections = connections;
    this.#serverNames = new Map(folded?.model.servers.map(({ fold, names }) => [fold.connection.id, names[0]]));
    const sessions = folded?.model.sessions ?? [];
    this.#sessionNumbers = new Map(sessions.length > 1 ? sessions.map(({ id }, index) => [id, index + 1]) : []);
    this.sessions = sessions.map(sessionSummary);
    for (const finding of folded?.checked.findings ?? []) append(this.#findingsByFrame, finding.frame, finding);
    const calls = folded?.model.calls.map(({ call }) => call) ?? [];
    const counts = {
      calls: calls.length,
      failedCalls: calls.filter(({ status }) => status === 'error').length,
      changes: this.changes.count,
      findings: withoutRepeats(this.items.findings).length,
    };
    this.#ofModel = { counts, choices: callChoices(calls), check: folded?.checked.summary ?? null };
  }

  overview(summary: RunSummary, read: number): Overview {
    const { frames, sessions } = this;
    const counts = { ...this.#ofModel.counts, frames: frames.count, stderr: frames.stderrCount };
    const choices: Overview['choices'] = {
      ...this.#ofModel.choices,
      status: choicesOf([...CALL_STATUSES]),
      connection: summary.connections.map(({ id }) => [id, `${id} ${this.nameOf(id)}`]),
      from: choicesOf([...SENDERS]),
      method: choicesOf([...frames.methods]),
    };
    return { ...summary, ...this.#ofModel, sessions, read, counts, choices };
  }

  withId(id: string): Item | undefined {
    return this.items.withId(id) ?? this.changes.withId(id);
  }

  sessionOf(frame: number): string | null | undefined {
    return this.folded?.sessionOf(frame);
  }

  nameOf(connection: string): string {
    return this.#serverNames.get(connection) ?? this.#connections.get(connection)?.name ?? connection;
  }

  frameRow(frame: Frame, grep?: string): Row {
    return {
      id: `frame-${frame.number}`,
      kind: 'frame',
      frame: frame.number,
      at: this.#connections.get(frame.connection)?.timed ? frame.at : null,
      durationMs: null,
      depth: 0,
      from: frame.from,
      lane: this.nameOf(frame.connection),
      ...this.frames.describe(frame, grep),
      findings: this.#findingsByFrame.get(frame.number)?.slice(0, 20) ?? [],
    };
  }

  itemRow(item: Item, headline: Headline = headlineOf(item.subject)): Row {
    const { id, subject, frame, parent, findings = [] } = item;
    const { label, summary, status = null, by, start, end } = headline;
    const connection = this.#connections.get(this.frames.connectionOf(frame) ?? '');
    const isFinding = subject.kind === 'finding';
    const timed = connection?.timed === true && !isFinding && !('work' in subject);
    const call = 'evidence' in subject ? subject.evidence.call : undefined;
    const session = subject.kind === 'turn' && this.#sessionNumbers.get(item.session);
    const text = session ? `of session ${session}${summary && `, ${summary}`}` : summary;
    return {
      id,
      kind: subject.kind === 'entry' ? subject.entry.kind : subject.kind,
      frame: frame || null,
      at: timed ? start : null,
      durationMs: timed && typeof end === 'number' ? end - start : null,
      depth: parent?.parent ? 2 : parent ? 1 : 0,
      from: isFinding && connection?.protocol === 'mcp' ? 'server' : by,
      lane:
        by === 'client'
          ? EDITOR
          : (by === 'server' && call?.server) ||
            this.nameOf(subject.kind === 'exchange' ? subject.exchange.connection : (connection?.id ?? '')),
      label: label.slice(0, SUMMARY_LENGTH),
      summary: text.slice(0, SUMMARY_LENGTH).replace(/[\n\t ]+/g, ' '),
      status: status?.slice(0, SUMMARY_LENGTH) ?? null,
      call: call && { number: call.number, server: call.server, turn: call.turn, verdict: call.verdict },
      remarks: subject.kind === 'call' ? remarksOn(subject.evidence) : undefined,
      // The row of a finding already says what was found.
      findings: isFinding ? [] : findings,
    };
  }

  /** In the conversation, a turn's prompt, its facts and a message's text follow in full. */
  cardRow(item: Item): Row {
    const { subject } = item;
    const hasTextBelow =
      subject.kind === 'turn' ||
      subject.kind === 'facts' ||
      (subject.kind === 'entry' && subject.entry.kind === 'message');
    return this.itemRow(item, { ...headlineOf(subject), ...(hasTextBelow && { summary: '' }) });
  }

  /** In the list of changes, a turn is known by its prompt. */
  changeRow(item: Item): Row {
    const { subject } = item;
    if (subject.kind === 'turn')
      return this.itemRow(item, { ...headlineOf(subject), summary: subject.turn.prompt, status: undefined });
    const change = subject.kind === 'change' ? describeFile(subject.work, subject.file) : undefined;
    const calls = change?.verdict === 'disk-only' ? [] : (change?.calls.slice(0, MAX_CALLS_OF_ROW) ?? []);
    if (subject.kind === 'command' && subject.command.call !== null) calls.push(subject.command.call);
    const kind = change ? changeToShow(change) : subject.kind === 'command' ? 'command' : null;
    return { ...this.itemRow(item), depth: 0, change: { kind, calls } };
  }

  /** A call as `taps calls` has it: by the wire, where there is one. */
  callRow(item: Item): Row {
    const row = this.itemRow(item);
    if (!('evidence' in item.subject)) return row;
    const { status, durationMs, startedAt, wire, arguments: values } = item.subject.evidence.call;
    const summary = wire ? jsonOf(values).slice(0, SUMMARY_LENGTH) : row.summary;
    return { ...row, depth: 0, summary, status, ...(row.at !== null && { at: startedAt, durationMs }) };
  }
}

export function callChoices(calls: Pick<Call, 'tool' | 'server' | 'verdict'>[]) {
  const valuesOf = (key: 'tool' | 'server' | 'verdict') => choicesOf(calls.map((call) => call[key]));
  return { tool: valuesOf('tool'), server: valuesOf('server'), verdict: valuesOf('verdict') };
}

function choicesOf(values: (string | null)[]): [string, string][] {
  return [...new Set(values)]
    .sort()
    .slice(0, MAX_CHOICES)
    .flatMap((value) => (value ? [[value, value]] : []));
}
