import { relativePath } from '../../model/paths.js';
import type { TerminalEntry } from '../../model/session.js';
import { canonicalJson } from '../../text/json.js';
import { type Ignored, type PreparedSide, steadyFolders } from './changes.js';

/** A command that no call's input names is compared here, with all those of its run, since its call may be uncertain. */
export function unevenCommands(sides: PreparedSide[], ignored: Ignored): string[] {
  const [first, second] = sides.map((side) => {
    const targets = unnamedCommands(side);
    return targets.length > 0 && canonicalJson(ignored.strip({ targets }));
  });
  return first && second && first !== second ? ['the runs did not ask the editor for the same commands'] : [];
}

/** Each line comes with its folder. The folders start from the session's, which may differ. */
function unnamedCommands(side: PreparedSide): string[] {
  const lines = new Map<TerminalEntry, string>();
  for (const { unsent, session } of side.model.calls) {
    if (!unsent || unsent.claims.command?.source === 'typed') continue;
    for (const entry of [...unsent.requests, ...unsent.strayRequests]) {
      if (entry.kind !== 'terminal') continue;
      const folder = entry.cwd === null ? '.' : relativePath(session?.cwd ?? null, entry.cwd);
      lines.set(entry, steadyFolders(side, canonicalJson([folder, entry.command])));
    }
  }
  return [...lines.values()].sort();
}
