import { resolvePath } from '../../model/paths.js';
import type { TurnWork } from './turn-work.js';

/** Tools make these for themselves wherever they first run, so a new one says no more than an old one. */
const CACHE_FOLDER = /(^|\/)(__pycache__|\.(pytest|mypy|ruff)_cache)$/;

/** The folders that are not watched, and that the scan before a turn does not show to have been there. */
export function newFoldersOf({ disk }: TurnWork): string[] {
  return (disk?.scans ?? []).flatMap(({ folder, since, base, unwatched }) => {
    if (since === null) return [];
    const known = new Set(base?.unwatched.map(({ path }) => path));
    const made = unwatched.filter(
      ({ path, why }) => why !== 'link' && !known.has(path) && !(why === 'ignored' && CACHE_FOLDER.test(path)),
    );
    return made.map(({ path }) => resolvePath(folder, `./${path}`));
  });
}
