// Finds what the editor gave a call of the file that it then wrote.
import { spell } from '../../text/json.js';
import { lastWhile } from '../../text/lists.js';
import type { Report } from '../acp/reports.js';
import type { ReadRange } from '../acp/session-fold.js';
import { resolvePath } from '../paths.js';
import type { FileEntry } from '../session.js';
import { withLf } from './edited-texts.js';
import type { ReportedCall } from './sides.js';

/** The whole texts of the file. Of several reads with no write between them, the last has what the write replaces. */
export function textsReadBefore(reported: ReportedCall, write: FileEntry): string[] {
  return requestsBefore(reported, write)
    .filter((one) => one.action === 'write' || !mayBePart(reported, one))
    .filter(({ action }, index, all) => action === 'read' && all[index + 1]?.action !== 'read')
    .map(({ content }) => withLf(content));
}

/** The texts that may be only a part of the file. */
export function partsReadBefore(reported: ReportedCall, write: FileEntry): { text: string; startsLater: boolean }[] {
  return requestsBefore(reported, write)
    .filter((one) => mayBePart(reported, one))
    .map((read) => ({ text: withLf(read.content), startsLater: (rangeOf(reported, read)?.line ?? 1) > 1 }));
}

function requestsBefore({ report, start }: ReportedCall, write: FileEntry): FileEntry[] {
  const earlier = lastWhile(report.session.entries, ({ frame }) => frame < write.frame);
  const ofFile = earlier.filter((one): one is FileEntry => one.kind === 'file' && isFileOf(write, one.path, report));
  const during = ofFile.filter(({ frame }) => frame > start);
  // An agent may read a file to make its diff, and only then report the call.
  const isAfterOtherCalls = ({ frame, turn }: FileEntry): boolean =>
    turn === write.turn &&
    !earlier.some(
      (one) =>
        one.kind === 'tool-call' && one !== report.entry && (one.endedAt === null || (one.frames.at(-1) ?? 0) > frame),
    );
  return (during.length > 0 ? during : ofFile.slice(-1).filter(isAfterOtherCalls)).filter(({ error }) => !error);
}

/** A read with fewer lines than its limit has reached the file's end. One with more has had its limit ignored. */
function mayBePart(reported: ReportedCall, read: FileEntry): boolean {
  const { line = 1, limit } = rangeOf(reported, read) ?? {};
  if (line > 1 || limit === undefined) return line > 1;
  const lines = (read.content ?? '').split('\n');
  return lines.length === limit || (lines.length === limit + 1 && lines.at(-1) === '');
}

function rangeOf({ agent, report }: ReportedCall, read: FileEntry): ReadRange | undefined {
  return agent.sessions.get(report.session.id)?.readRanges.get(read);
}

export function isFileOf(write: FileEntry, path: unknown, { session: { cwd } }: Report): boolean {
  return resolvePath(cwd, spell(path)) === resolvePath(cwd, write.path);
}
