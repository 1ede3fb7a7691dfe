import type { Observation } from '../../protocol/frame.js';
import { resolvePath } from '../paths.js';
import type { RunModel } from '../run.js';
import type { DiskRecord } from './records.js';
import { foldDisk, recordsOfScan, type Scan } from './scans.js';
import { diskOfTurns } from './turn-disk.js';

/**
 * The lines of the disk witness that an export of one session holds. A turn that ran beside another session's gets no
 * scans: they would show that session's work, and without its frames they would accuse.
 */
export function diskOfSession(model: RunModel, session: string): Observation[] {
  const logs = foldDisk(model.observations.get('disk') ?? []);
  const lines: Observation[] = [];
  const add = (connection: string, at: number, record: DiskRecord): void =>
    void lines.push({ connection, at, from: 'disk', line: JSON.stringify(record) });
  for (const { id, startedAt } of model.connections) {
    const log = logs.get(id);
    if (log) add(id, startedAt, { type: 'start', paced: log.paced });
    for (const record of log?.sessions.get(session) ?? []) add(id, record.at, record);
  }

  const kept = new Map<Scan, { connection: string; paths: Set<string> }>();
  const disks = diskOfTurns(model);
  const takenScans = new Set(
    [...disks].flatMap(([turn, { scans }]) =>
      turn.session === session ? scans.map((scan) => keyOf(turn.connection, scan)) : [],
    ),
  );
  for (const [turn, { overlapping, scans, files, unknown }] of disks) {
    const isShared = [...overlapping, ...[...files.values()].flatMap(({ rivals }) => rivals)].some(
      (one) => one.session !== session,
    );
    if (turn.session !== session || isShared) continue;
    for (const scan of scans) {
      // The scan before a turn shows which folders that are not watched were there already.
      const before = scan.base;
      if (before && !takenScans.has(keyOf(turn.connection, before))) {
        takenScans.add(keyOf(turn.connection, before));
        kept.set({ ...before, named: [], gone: [] }, { connection: turn.connection, paths: new Set() });
      }
      const paths = new Set([...(kept.get(scan)?.paths ?? []), ...files.keys(), ...unknown]);
      kept.set(scan, { connection: turn.connection, paths });
    }
  }
  for (const [scan, { connection, paths }] of kept) {
    const records = scan.records.filter(({ path }) => paths.has(resolvePath(scan.folder, `./${path}`)));
    for (const record of recordsOfScan({ ...scan, records })) add(connection, scan.endedAt, record);
  }
  return lines;
}

function keyOf(connection: string, { folder, after }: Scan): string {
  return JSON.stringify([connection, folder, after]);
}
