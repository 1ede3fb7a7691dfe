import { type DiskLog, foldDisk } from '../../model/disk/scans.js';
import { resolvePath } from '../../model/paths.js';
import type { RunModel } from '../../model/run.js';
import { countWhile } from '../../text/lists.js';
import type { TurnWork } from './turn-work.js';

/** Tools make these for themselves wherever they first run, so a new one says no more than an old one. */
const CACHE_FOLDER = /(^|\/)(__pycache__|\.(pytest|mypy|ruff)_cache)$/;

/** Finds the folders that are not watched, and that the scan before a turn does not show to have been there. */
export function newFolderFinder({ observations }: RunModel): (work: TurnWork) => string[] {
  let logs: Map<string, DiskLog> | undefined;
  return ({ disk, turn }) =>
    (disk?.scans ?? []).flatMap(({ folder, since, unwatched }) => {
      if (since === null || unwatched.length === 0) return [];
      logs ??= foldDisk(observations.get('disk') ?? []);
      const all = logs.get(turn.connection)?.scans.get(folder) ?? [];
      const before = all[countWhile(all, ({ after }) => after < since)];
      const known = new Set(before?.after === since ? before.unwatched.map(({ path }) => path) : []);
      const made = unwatched.filter(
        ({ path, why }) => why !== 'link' && !known.has(path) && !(why === 'ignored' && CACHE_FOLDER.test(path)),
      );
      return made.map(({ path }) => resolvePath(folder, `./${path}`));
    });
}
