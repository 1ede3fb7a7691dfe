import { relativePath } from '../../model/paths.js';
import type { Entry, Session } from '../../model/session.js';
import { canonicalJson, type JsonObject } from '../../text/json.js';
import { liveEntries } from '../call-turns.js';
import { type Ignored, type PreparedSide, steadyFolders } from './changes.js';

/** What the editor was last asked to write to each file. The paths start from the session's folder, which may differ. */
export function writtenBy(entries: [Session | undefined, Entry][]): JsonObject | undefined {
  const writes = entries.flatMap(([session, entry]) =>
    entry.kind === 'file' && entry.action === 'write'
      ? [[relativePath(session?.cwd ?? null, entry.path), entry.content]]
      : [],
  );
  return writes.length > 0 ? Object.fromEntries(writes) : undefined;
}

/** A write that is no call's for certain is compared only here, with all those of its run. */
export function unevenWrites(sides: PreparedSide[], ignored: Ignored): string[] {
  const [first, second] = sides.map((side) => {
    const written = writtenBy(liveEntries(side.model));
    return written && steadyFolders(side, canonicalJson(ignored.strip({ written })));
  });
  return first && second && first !== second ? ['the runs did not ask the editor for the same writes'] : [];
}
