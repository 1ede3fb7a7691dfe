// The figures of a run's calls, packed into one row for each tool. To read a row for each call takes ten times as long.
import type { CallRow, RowOf } from '../../store/derived/schema.js';
import { append } from '../../text/lists.js';

/** Three doubles: its start, its duration or NaN, and 1 if it failed. */
const BYTES_PER_CALL = 24;

export function packCallTimes(calls: CallRow[]): RowOf['call_times'][] {
  const groups = new Map<string, CallRow[]>();
  for (const call of calls) append(groups, JSON.stringify([call.agent, call.tool, call.server]), call);
  return [...groups.values()].map((group) => {
    const { agent, tool, server } = group[0] as CallRow;
    const times = Buffer.alloc(group.length * BYTES_PER_CALL);
    let offset = 0;
    for (const { startedAt, durationMs, status } of group)
      for (const value of [startedAt, durationMs ?? Number.NaN, Number(status === 'error')])
        offset = times.writeDoubleLE(value, offset);
    return { agent, tool, server, times };
  });
}

export function forEachCall(
  { times }: RowOf['call_times'],
  action: (startedAt: number, durationMs: number | null, failed: boolean) => void,
): void {
  const view = new DataView(times.buffer, times.byteOffset, times.length);
  for (let offset = 0; offset < times.length; offset += BYTES_PER_CALL) {
    const durationMs = view.getFloat64(offset + 8, true);
    action(
      view.getFloat64(offset, true),
      Number.isNaN(durationMs) ? null : durationMs,
      view.getFloat64(offset + 16, true) === 1,
    );
  }
}
