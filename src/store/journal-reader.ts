import { readdirSync, readFileSync, rmdirSync } from 'node:fs';
import { join } from 'node:path';
import { sizeOf } from '../os/paths.js';
import { isDead, sharesBoot } from '../os/process-identity.js';
import { PROTOCOLS } from '../protocol/frame.js';
import { attempt, codeOf, messageOf } from '../text/errors.js';
import { asObject, asString } from '../text/json-shapes.js';
import {
  fileIdentity,
  headText,
  JOURNAL_FORMAT,
  type JournalHead,
  JournalPaths,
  removeFile,
} from './journal-format.js';
import { type Progress, readProgress, TapState } from './journal-progress.js';

/** One connection's journal, as it stood when it was listed. */
export interface Journal {
  paths: JournalPaths;
  /** The head is missing while a tap is still writing it, and if it is damaged, deleted or of a newer format. */
  head: JournalHead | undefined;
  /** Why there is no head, and the run if that much could be read. */
  fault?: { run: string | undefined; reason: string };
  dead: boolean;
  /** The progress file as it stood before the segments were listed. Missing in format 1, and if it is damaged. */
  progress?: Progress;
  /** The tap may have recorded more than reached these files. */
  copied?: boolean;
  segments: number[];
  /** The number of the last segment, or -1 if the journal has none. */
  lastSegment: number;
  lastSegmentBytes: number;
}

const FILE_NAME = /^([0-9a-z]+-[0-9a-z]+)\.(?:head|intact|progress|known|clock|(\d+)\.segment|[\d-]+\.part)$/;

/** The journals in a folder, oldest first, which puts an agent before its servers. */
export function listJournals(folder: string): Journal[] {
  // Agents are measured first: then the calls of every turn that is seen to end are within what is seen of the servers.
  const known = readJournals(folder, []).filter(({ head }) => head);
  const agents = known.filter(({ head }) => head?.protocol === 'acp');
  measure(folder, agents);
  const added = readJournals(folder, known);
  measure(folder, [...known.filter(({ head }) => head?.protocol !== 'acp'), ...added]);
  return [...known, ...added].sort(oldestFirst);
}

export function oldestFirst(one: Journal, other: Journal): number {
  return one.paths.key < other.paths.key ? -1 : 1;
}

function readJournals(folder: string, except: Journal[]): Journal[] {
  const keys = segmentsByKey(folder);
  for (const { paths } of except) keys.delete(paths.key);
  return [...keys.keys()].map((key) => readJournal(new JournalPaths(folder, key)));
}

function measure(folder: string, journals: Journal[]): void {
  // The folder is listed again after the check for life, so that all that a dead tap wrote is seen.
  const segments = segmentsByKey(folder);
  for (const journal of journals) {
    journal.segments = segments.get(journal.paths.key) ?? [];
    journal.lastSegment = journal.segments.reduce((last, segment) => Math.max(last, segment), -1);
    journal.lastSegmentBytes = sizeOf(journal.paths.segment(journal.lastSegment));
  }
}

export function filesOf({ folder, key }: JournalPaths): string[] {
  return namesIn(folder)
    .filter((name) => FILE_NAME.exec(name)?.[1] === key)
    .map((name) => join(folder, name));
}

/** The head goes last, so that a removal that is interrupted is taken up again. */
export function removeJournal(paths: JournalPaths): void {
  for (const file of filesOf(paths)) if (file !== paths.head) removeFile(file);
  removeFile(paths.head);
  // This fails while the folder holds another journal.
  attempt(() => rmdirSync(paths.folder));
}

/** A tap has an empty head for a moment as it starts, and one that is killed then leaves files that hold nothing. */
export function holdsNothing(paths: JournalPaths): boolean {
  const progress = readProgress(paths);
  if (progress && (progress.segment > 0 || progress.bytes > 0)) return false;
  return filesOf(paths).every((file) => file === paths.progress || sizeOf(file) === 0);
}

export function readJournal(paths: JournalPaths): Journal {
  const journal: Journal = { paths, head: undefined, dead: false, segments: [], lastSegment: -1, lastSegmentBytes: 0 };
  const faulty = (problem: string, run?: string): Journal => ({
    ...journal,
    fault: { run, reason: `${paths.head} ${problem}` },
  });
  try {
    const text = readFileSync(paths.head, 'utf8');
    const { checksum, ...fields } = asObject(JSON.parse(text));
    if (typeof fields.format === 'number' && fields.format > JOURNAL_FORMAT)
      return faulty('was written by a newer agent-taps. Upgrade agent-taps to read it', asString(fields.run));
    if (fields.format === 1 && checksum === undefined && isHead(fields))
      return { ...journal, head: fields, dead: isDead(fields.process) };
    if (fields.format === JOURNAL_FORMAT && headText(paths, fields) === text && isHead(fields))
      return { ...journal, head: fields, ...standingOf(paths, fields) };
    // The damage may be in the run's name.
    return faulty('is damaged');
  } catch (error) {
    return faulty(`cannot be read (${codeOf(error) || messageOf(error)})`);
  }
}

function standingOf(paths: JournalPaths, head: JournalHead): Pick<Journal, 'dead' | 'progress' | 'copied'> {
  const dead = isDead(head.process);
  const progress = readProgress(paths);
  if (progress?.state === TapState.snapshot) return { dead: false, progress, copied: false };
  // Nothing is flushed, so a machine that stopped may have lost the end of the very files that the tap wrote.
  const isOriginal = sharesBoot(head.process) && fileIdentity(paths.intact) === head.original;
  return { dead, progress, copied: !isOriginal && progress?.state !== TapState.killed };
}

function isHead(fields: object): fields is JournalHead {
  const { run, protocol, name, at, command, process: owner } = asObject(fields);
  const strings = [run, name].every((value) => typeof value === 'string');
  const numbers = [at, asObject(owner).pid].every((value) => typeof value === 'number');
  return (
    strings && numbers && (command === null || Array.isArray(command)) && PROTOCOLS.some((one) => one === protocol)
  );
}

function segmentsByKey(folder: string): Map<string, number[]> {
  const byKey = new Map<string, number[]>();
  for (const name of namesIn(folder)) {
    const [, key, segment] = FILE_NAME.exec(name) ?? [];
    if (key === undefined) continue;
    const segments = byKey.get(key) ?? [];
    if (segment !== undefined) segments.push(Number(segment));
    byKey.set(key, segments);
  }
  return byKey;
}

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch (error) {
    if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR') return [];
    throw error;
  }
}
