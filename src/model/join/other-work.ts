import { asObject, stringifyJson } from '../../text/json.js';
import { textOfCommand } from '../agents/profile.js';
import { MASK } from '../masks.js';
import { resolvePath } from '../paths.js';
import type { FileEntry } from '../session.js';
import type { Disagreement } from '../values.js';
import { runExactly } from './command-lines.js';
import type { ReportedCall } from './sides.js';

/** Where the editor was asked for something else than the report says. An agent may rewrite a command or format a file. */
export function otherWorkOf(reported: ReportedCall): Disagreement | undefined {
  const { claims, requests, strayRequests, report } = reported;
  const all = [...requests, ...strayRequests].sort((one, other) => one.frame - other.frame);
  const ran = all.flatMap((one) => (one.kind === 'terminal' ? one.command : []));
  const line = claims.command?.source === 'typed' ? textOfCommand(claims.command) : '';
  if (line !== '' && !runExactly(ran, line)) return { path: 'command', reported: line, wire: ran.join('\n') };

  const writes = all.filter((one): one is FileEntry => one.kind === 'file' && one.action === 'write' && !one.error);
  const lastWrites = new Map(writes.map((write) => [resolvePath(report.session.cwd, write.path), write]));
  const named = new Set(claims.paths);
  for (const [path, write] of named.size > 0 ? lastWrites : []) {
    if (!named.has(path)) return { path: 'path', reported: claims.paths[0], wire: write.path };
    if (!showsContent(reported, write)) return { path: 'content', reported: undefined, wire: write.content };
  }
  return undefined;
}

export function showsContent({ claims: { files }, report }: ReportedCall, write: FileEntry): boolean {
  const resolve = (path: unknown): string => resolvePath(report.session.cwd, String(path));
  const plain = (text: unknown): string => String(text ?? '').replace(/\s+/g, '');
  const { content, mode } = { ...asObject(report.updatedInput), ...asObject(report.entry.rawInput) };
  const isWhole = typeof content === 'string' && mode === undefined && files.length === 1;
  // A diff may show only the part of the file that changes.
  const parts = report.shownDiffs.filter(({ path }) => resolve(path) === resolve(write.path));
  const isShown = isWhole
    ? plain(write.content) === plain(content)
    : parts.every(({ newText }) => plain(write.content).includes(plain(newText)));
  return isShown || stringifyJson([content, parts, write.content]).includes(MASK);
}
