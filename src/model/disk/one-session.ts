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
  for (const [turn, { overlapping, scans, files, unknown }] of diskOfTurns(model)) {
    const isShared = [...overlapping, ...[...files.values()].flatMap(({ rivals }) => rivals)].some(
      (one) => one.session !== session,
    );
    if (turn.session !== session || isShared) continue;
    for (const scan of scans) {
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
