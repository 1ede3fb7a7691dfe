import { sessionOf } from '../../model/acp/sessions.js';
import { GRACE_MS } from '../../model/join/accusations.js';
import { RunFold } from '../../model/run.js';
import type { Connection } from '../../protocol/frame.js';
import type { Revision } from '../../store/derived/revisions.js';
import type { RunRows } from '../../store/derived/schema.js';
import { BEFORE_ALL, countFramesBetween, type Position, selectNextRowIds } from '../../store/frame-positions.js';
import type { RunSecrets } from '../../store/masking/outgoing.js';
import { selectFramesByRowId, selectObservations } from '../../store/queries.js';
import type { Database } from '../../store/sqlite.js';
import { messageOf } from '../../text/errors.js';
import { foldFindings } from '../check/check.js';
import { RunCheck } from '../check/run-check.js';
import type { RunView } from '../run-view.js';
import { isIdle, rowsOfModel } from './model-rows.js';
import { rulesVersion } from './rules-version.js';
import { TextFilter } from './text-filter.js';

const BATCH = 2000;

/** Folds a run into its rows, and goes on from there as the run grows. */
export class RunDerivation {
  readonly #fold = new RunFold();
  readonly #check = new RunCheck();
  readonly #text = new TextFilter();
  readonly #secrets: RunSecrets;
  readonly #rewrites: number;
  readonly #rowIds: number[] = [];
  /** When each connection last named each session. */
  readonly #lastTimes = new Map<string, number>();
  #position: Position = BEFORE_ALL;
  #connections: Connection[] = [];
  #observations = 0;

  constructor(view: RunView, { rewrites }: Revision) {
    this.#secrets = view.newSecrets();
    this.#rewrites = rewrites;
  }

  /**
   * Whether the fold can take the run's new frames. It cannot if a row was rewritten, or a frame or connection came
   * before known ones.
   */
  canExtend(db: Database, view: RunView, { rewrites }: Revision): boolean {
    const lasting = (connection: Connection | undefined): string =>
      JSON.stringify({ ...connection, live: null, endedAt: null, exitCode: null, signal: null });
    return (
      rewrites === this.#rewrites &&
      this.#connections.every((known, index) => lasting(known) === lasting(view.connections[index])) &&
      countFramesBetween(db, view.row, BEFORE_ALL, this.#position) === this.#rowIds.length
    );
  }

  /** Reads what is new. Returns false if it had to stop before the end. */
  read(db: Database, view: RunView, shouldStop: () => boolean): boolean {
    this.#connections = view.connections;
    for (const reader of [this.#fold, this.#check, this.#secrets]) reader.include(view.connections);
    for (;;) {
      const rowIds = selectNextRowIds(db, view.row, this.#position, Number.POSITIVE_INFINITY, BATCH);
      for (const frame of selectFramesByRowId(db, rowIds)) {
        const rowId = rowIds[frame.number - 1] ?? 0;
        frame.number = this.#rowIds.push(rowId);
        this.#position = [frame.at, rowId];
        this.#secrets.add(frame);
        this.#text.add(frame);
        const paired = this.#fold.add(frame);
        if (!paired) continue;
        this.#check.add(paired);
        for (const step of paired.steps) this.#lastTimes.set(`${frame.connection} ${sessionOf(step)}`, frame.at);
      }
      if (rowIds.length < BATCH) break;
      if (shouldStop()) return false;
    }
    for (const observation of selectObservations(db, view.row, this.#observations)) {
      this.#observations++;
      this.#secrets.addObservation(observation);
      this.#fold.observe(observation);
    }
    return true;
  }

  rows(view: RunView, { revision }: Revision): RunRows {
    const model = this.#fold.model(view.asOf);
    const { outcome, findings, reasons, checked } = this.#check.report(model, view.backlogs, this.#secrets);
    const folded = foldFindings(findings, view.connections);
    const { rules: _, ...counts } = checked;
    const hasBacklog = view.backlogs.length > 0;
    // A live agent is given a while to report a call, and is accused after that with no new frame.
    const mayChange =
      model.agents.some(({ connection }) => connection.live) && view.asOf - GRACE_MS <= this.#position[0];
    const summary = {
      rules: rulesVersion(),
      revision,
      settled: Number(!hasBacklog && !mayChange),
      lastFrameId: this.#rowIds.at(-1) ?? null,
      idle: Number(!hasBacklog && isIdle(model)),
      calls: model.calls.length,
      failedCalls: model.calls.filter(({ call }) => call.status === 'error').length,
      errors: folded.filter(({ level }) => level === 'error').length,
      warnings: folded.filter(({ level }) => level === 'warning').length,
      outcome,
      reasons: JSON.stringify(reasons),
      checked: JSON.stringify(counts),
      failure: null,
    };
    return {
      summaries: [summary],
      ...rowsOfModel(model, this.#rowIds, ({ connection, id }) => this.#lastTimes.get(`${connection} ${id}`)),
      findings: findings.map((finding) => ({ ...finding, frameId: this.#rowIds[(finding.frame ?? 0) - 1] ?? null })),
      text_filters: [{ bits: this.#text.toBytes() }],
      streamed_texts: this.#text.streamedTexts(),
      answers: [],
    };
  }
}

/** One run that cannot be read must not hide the others. It is tried again each time, since the cause may pass. */
export function rowsOfFailure(error: unknown, { revision }: Revision): RunRows {
  const failure = `it cannot be read: ${messageOf(error)}`;
  const counts = { settled: 0, lastFrameId: null, idle: 0, calls: 0, failedCalls: 0, errors: 0, warnings: 0 };
  const check = { outcome: 'cannot-tell', reasons: JSON.stringify([failure]), checked: '{}' } as const;
  return { summaries: [{ rules: rulesVersion(), revision, ...counts, ...check, failure }] };
}
