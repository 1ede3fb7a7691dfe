import { frameOf } from '../../../model/call.js';
import { shortestPath } from '../../../model/paths.js';
import type { CallEvidence } from '../../../model/run.js';
import { excerpt } from '../../../text/text.js';
import { isAccused, isFailedEdit } from '../../changes/facts.js';
import { changesOfTurns, type TurnChanges } from '../../changes/judge-turns.js';
import { atReport, type Rule } from '../rule.js';

export const endedOnFailedEdit = {
  id: 'ended-on-failed-edit',
  level: 'warning',
  explanation: 'A turn ended normally although an edit failed, and no later edit or command changed its file.',
  *test(run) {
    for (const work of changesOfTurns(run)) {
      const failed = work.turn.stopReason === 'end_turn' ? work.calls.filter(isFailedEdit) : [];
      const lastWrites = failed.length > 0 ? lastWritesIn(work) : new Map();
      for (const evidence of failed.filter((one) => !isAccused(one) && !wasMadeGood(one, lastWrites))) {
        const [path] = evidence.unsent?.claims.paths ?? [];
        const file = path === undefined ? '' : ` on ${excerpt(shortestPath(work.session.cwd, path))}`;
        yield atReport(evidence, `failed${file}, and turn ${work.turn.number} ended normally without making that good`);
      }
    }
  },
} as const satisfies Rule;

/** For each file, the last frame at which it was or may have been written. */
function lastWritesIn({ edits, files, writers }: TurnChanges): Map<string, number> {
  const lastWriter = writers.reduce((last, { end }) => Math.max(last, end), 0);
  const frames = new Map(edits.filter(({ ran }) => ran === 'certain').map(({ path, frame }) => [path, frame]));
  for (const { path, seen } of files) if (seen) frames.set(path, Math.max(frames.get(path) ?? 0, lastWriter));
  return frames;
}

/** A failed edit that names no file may have been about any. */
function wasMadeGood({ call, unsent }: CallEvidence, lastWrites: Map<string, number>): boolean {
  const paths = unsent?.claims.paths ?? [];
  const frames = paths.length > 0 ? paths.map((path) => lastWrites.get(path) ?? 0) : [...lastWrites.values()];
  return frames.some((frame) => frame > frameOf(call));
}
