import { setTimeout as delay } from 'node:timers/promises';
import {
  connectionsNamed,
  type DescribedFrame,
  describeFrame,
  type FrameFilter,
  matchesFrame,
} from '../model/frame-filter.js';
import { type PairedFrame, pairFrames, RunPairing } from '../protocol/exchanges.js';
import { SENDERS } from '../protocol/frame.js';
import { selectFramesAfter, selectLastFrameRowId } from '../store/queries.js';
import { Reader } from '../store/reader.js';
import { TapsError } from '../text/errors.js';
import { excerpt, plural } from '../text/text.js';
import { NAME, oneOf, type Shape, TEXT, validateOptions, wholeNumberFrom } from './options.js';
import { RunView } from './run-view.js';

const FRAME_FILTER: Record<keyof FrameFilter, Shape[string]> = {
  from: oneOf(SENDERS),
  connection: NAME,
  method: NAME,
  grep: TEXT,
  session: NAME,
  around: wholeNumberFrom(1),
  context: wholeNumberFrom(0),
};

const DEFAULT_CONTEXT = 5;
const POLL_MS = 100;

/** The frames of a run that a filter selects, one at a time. */
export function* filterFrames(view: RunView, filter: FrameFilter): Generator<DescribedFrame> {
  validateOptions('filter', filter, FRAME_FILTER);
  const { around, context = DEFAULT_CONTEXT } = filter;
  const lack = lackOfConnection(view, filter.connection);
  if (lack) throw new TapsError('USAGE', lack);
  const selects = selector(view, filter);
  let last = 0;
  for (const paired of pairFrames(view.connections, view.frames())) {
    last = paired.frame.number;
    if (around !== undefined && last > around + context) return;
    if (around !== undefined && last < around - context) continue;
    if (selects(paired)) yield describeFrame(paired);
  }
  if (around !== undefined && last < around) {
    throw new TapsError(
      'USAGE',
      `Run ${excerpt(view.row.name)} has no frame ${around}; it has ${plural(last, 'frame')}.`,
    );
  }
}

/** The selected frames so far, and then each new one, until the caller stops or `signal` aborts. */
export async function* followFrames(
  path: string,
  name: string,
  filter: FrameFilter,
  signal?: AbortSignal,
): AsyncGenerator<DescribedFrame> {
  validateOptions('filter', filter, FRAME_FILTER);
  if (filter.around !== undefined) throw new TapsError('USAGE', 'Frames cannot be followed around a fixed one.');
  const reader = new Reader(path);
  const pairing = new RunPairing();
  let rowId: number | undefined;
  let count = 0;
  try {
    for (; !signal?.aborted; await delay(POLL_MS)) {
      const view = rowId === undefined ? RunView.open(reader, name) : RunView.glance(reader, name);
      const lastRowId = selectLastFrameRowId(reader.db);
      if (lastRowId === rowId) continue;
      // The selector is made only if this run has new frames, since finding a session's frames reads the whole run.
      let selects: ReturnType<typeof selector> | undefined;
      pairing.include(view.connections);
      for (const frame of rowId === undefined ? view.frames() : selectFramesAfter(reader.db, view.row, rowId, count)) {
        count = frame.number;
        selects ??= selector(view, filter);
        const paired = pairing.add(frame);
        if (paired && selects(paired)) yield describeFrame(paired);
      }
      rowId = lastRowId;
    }
  } catch (error) {
    throw reader.explain(error);
  } finally {
    reader.close();
  }
}

function selector(view: RunView, filter: FrameFilter): (paired: PairedFrame) => boolean {
  const { connection, session } = filter;
  const connections = connection === undefined ? undefined : connectionsNamed(view, connection);
  const sessionOf = session === undefined ? undefined : view.frameSessions(view.model(session));
  return (paired) =>
    (connections?.includes(paired.frame.connection) ?? true) &&
    sessionOf?.(paired.frame.number) === session &&
    matchesFrame(paired, filter);
}

/** Says so if the run has no such connection. */
export function lackOfConnection(view: RunView, wanted: string | undefined): string | undefined {
  if (wanted === undefined || connectionsNamed(view, wanted).length > 0) return undefined;
  const known = view.connections.map(({ id, name }) => `${id} (${name})`).join(', ');
  return `Run ${excerpt(view.row.name)} has no connection ${excerpt(wanted)}; it has ${excerpt(known, 300)}.`;
}
