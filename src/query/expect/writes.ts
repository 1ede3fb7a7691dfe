import { frameOf } from '../../model/call.js';
import { CHANGE_KINDS } from '../../model/disk/records.js';
import { relativePath, resolvePath } from '../../model/paths.js';
import type { CallEvidence } from '../../model/run.js';
import { asObject } from '../../text/json.js';
import { append, countWhile } from '../../text/lists.js';
import { excerpt } from '../../text/text.js';
import { kindOfRecords } from '../changes/changes.js';
import type { JudgedFile, TurnChanges } from '../changes/judge-turns.js';
import { isMarkedReadOnly } from '../changes/writers.js';
import { isCertain, isPossible, mayBeIn } from '../fit.js';
import { pathTest } from '../path-patterns.js';
import { describeName } from '../value-matchers.js';
import { type Action, type ActionKind, judgeActions } from './actions.js';
import { type DiskMatch, gapsOnDisk, liesOutside, matchesOnDisk, turnsWithDisk } from './disk-evidence.js';
import { boundsOf, type ExpectationOf } from './expectation.js';
import {
  type Access,
  accessesIn,
  compareAccess,
  describeQuestion,
  refusePathAsRegExp,
  type WriteQuestion,
  workWithoutAccess,
} from './files.js';
import type { Judgement, Subject } from './judge.js';

const EXTENT =
  'This speaks of the watched folders, and of the paths that the agent reported. Ignored folders are not watched.';
const NO_EXTENT = 'This speaks of the paths that the agent reported: no folder was watched.';

export function judgeWrites(subject: Subject, expectation: ExpectationOf<'fileWritten' | 'fileDeleted'>): Judgement {
  const isWrite = 'fileWritten' in expectation;
  const pattern = isWrite ? expectation.fileWritten : expectation.fileDeleted;
  // A deletion breaks a rule against writing, and is no proof of a write.
  const needsWrite = boundsOf(expectation).min > 0;
  const hasContent = 'content' in expectation && expectation.content !== undefined;
  const question: WriteQuestion = {
    ...expectation,
    pattern,
    matches: pathTest(pattern),
    kinds: !isWrite ? ['deleted'] : needsWrite || hasContent ? ['added', 'modified'] : [...CHANGE_KINDS],
  };
  const all = accessesIn(subject.model, 'write', question);
  const writes = needsWrite ? all.filter(({ removal }) => removal !== 'certain').map(doubtIfMoved) : all;
  const accesses = isWrite
    ? writes
    : all.filter(({ removal = 'ruled-out' }) => removal !== 'ruled-out').map(doubtIfMoved);
  return judgeWithDisk(subject, question, accesses, {
    noun: isWrite ? 'write' : 'deletion',
    detail: describeQuestion(question),
    // An editor cannot be asked to delete a file.
    isOffered: (offered) => isWrite && asObject(offered.fs).writeTextFile === true,
  });
}

export function judgeOnlyWrites(subject: Subject, expectation: ExpectationOf<'onlyWrites'>): Judgement {
  const { onlyWrites } = expectation;
  const isExclusion = (one: unknown): boolean => typeof one === 'string' && /^!(?!\()/.test(one);
  const exclusions = onlyWrites.filter(isExclusion);
  const allowed = onlyWrites.filter((one) => !isExclusion(one)).map(pathTest);
  const kept = exclusions.map(pathTest);
  const isAllowed = (path: string, cwd: string | null): boolean =>
    (allowed.length === 0 ? kept.length > 0 : allowed.some((test) => test(path, cwd))) &&
    kept.every((test) => test(path, cwd));
  const question: WriteQuestion = {
    ...expectation,
    never: true,
    pattern: undefined,
    matches: (path, cwd) => !isAllowed(path, cwd),
    kinds: [...CHANGE_KINDS],
    forbidden: exclusions.map((one) => String(one).slice(1)),
  };
  const accesses = accessesIn(subject.model, 'write', question);
  const detail =
    onlyWrites.length === 0 ? 'at all' : `outside ${excerpt(onlyWrites.map(describeName).join(', '), 200)}`;
  return judgeWithDisk(subject, question, accesses, { noun: 'write', detail: [detail], isOffered: () => false });
}

/** Either end of a move may be the one that is gone, so it proves neither a write nor a deletion. */
function doubtIfMoved(access: Access): Access {
  if (access.removal !== 'possible' || access.path === undefined) return access;
  return { ...access, doubt: access.doubt ?? 'its report does not say whether the file is gone' };
}

function judgeWithDisk(
  subject: Subject,
  question: WriteQuestion,
  accesses: Access[],
  words: Pick<ActionKind, 'noun' | 'detail' | 'isOffered'>,
): Judgement {
  const { model, masks } = subject;
  const { evidence = 'wire' } = question;
  const turns = evidence === 'reported' ? [] : turnsWithDisk(model, question);
  const onDisk = matchesOnDisk(turns, question, masks);
  const known = [...accesses, ...onDisk.map(({ work, file }) => ({ session: work.session, path: file.path }))];
  for (const pattern of question.forbidden ?? [question.pattern]) refusePathAsRegExp({ ...question, pattern }, known);

  const fileOf = fileFinder(turns);
  const matching = new Set<JudgedFile | undefined>(onDisk.flatMap(({ file, fit }) => (isPossible(fit) ? file : [])));
  const byFile = new Map<JudgedFile | undefined, Action[]>();
  for (const access of accesses) {
    const file = fileOf(access);
    const isDisproved = file?.verdict === 'phantom' || file?.verdict === 'contradicted';
    // For `onlyWrites`, the agent's own word is enough to show that it went too far.
    const onWire = access.onWire || question.pattern === undefined;
    const action = { ...compareAccess(access, question, masks), onWire };
    if (!access.onWire && file?.fault?.rule === 'contradicted-edit')
      action.fit.doubt('the disk does not show all that was reported', question.content);
    // By default a confirmed file counts once, from the disk. A matching report that a later edit overwrote counts too.
    const isCoveredUp =
      !onWire && isCertain(action.fit) && !matching.has(file) && access.entry.frame !== file?.edits.at(-1)?.frame;
    const isShown = file?.verdict === 'confirmed' && evidence === 'wire' && !isCoveredUp;
    if (access.onWire || !(isDisproved || isShown)) append(byFile, file, action);
  }
  const fromDisk = onDisk.flatMap((match) => addToOthers(match, byFile.get(match.file) ?? [], evidence === 'any'));

  const isInWatchedTurn = (frame: number): boolean => {
    const { disk, turn } = turns[countWhile(turns, (one) => one.turn.frame < frame) - 1] ?? {};
    return disk !== undefined && frame < (turn?.endFrame ?? Number.POSITIVE_INFINITY);
  };
  const placed = new Set(turns.flatMap(({ disk, calls }) => (disk ? calls : [])));
  const isAllWatched = turns.length > 0 && turns.every(({ disk }) => disk);
  // Where the disk was watched it shows what a call wrote, even if that call began before the turn in question.
  const isUnwatched = (one: CallEvidence): boolean =>
    !(isAllWatched && question.turn !== undefined) && !placed.has(one) && !isInWatchedTurn(frameOf(one.call));
  const { undone, blindSpots, otherGaps } = workWithoutAccess(model, 'write', question);
  const judgement = judgeActions(subject, question, {
    ...words,
    isOffered: (offered) =>
      (isAllWatched && !turns.some((one) => liesOutside(one, question.pattern))) || words.isOffered(offered),
    actions: [...[...byFile.values()].flat(), ...fromDisk],
    blindSpots: blindSpots.filter(({ evidence: one }) => isUnwatched(one)),
    undone,
    otherGaps: [...(isAllWatched ? [] : otherGaps), ...new Set(gapsOnDisk(model, turns, question))],
  });
  const trusted = model.calls.filter(
    (one) => isMarkedReadOnly(one) && mayBeIn(question, one.places) && isUnwatched(one),
  );
  const tools = excerpt([...new Set(trusted.map(({ call }) => call.tool))].join(', '));
  const remarks = [
    turns.length > 0 && judgement.matches.length === 0 && EXTENT,
    turns.length === 0 && question.pattern === undefined && NO_EXTENT,
    Number.isFinite(boundsOf(question).max) &&
      tools &&
      `That ${tools} wrote nothing is its server's own word (readOnlyHint).`,
  ];
  return { ...judgement, remark: remarks.filter(Boolean).join(' ') || undefined };
}

/** Finds what the disk says of the file of a report or a request. */
function fileFinder(turns: TurnChanges[]): (access: Access) => JudgedFile | undefined {
  const byEdit = new Map<string, JudgedFile>();
  for (const file of turns.flatMap(({ files }) => files))
    for (const edit of file.edits)
      for (const { frame } of [edit, ...(edit.evidence?.unsent?.requests ?? [])])
        byEdit.set(`${frame} ${edit.path}`, file);
  return ({ entry, path, session }) => byEdit.get(`${entry.frame} ${resolvePath(session.cwd, path ?? '')}`);
}

/** A write that the disk and another witness both show counts once. */
function addToOthers({ work, file, fit }: DiskMatch, others: Action[], takesReports: boolean): Action[] {
  const counts = ({ onWire }: Action): boolean => onWire || takesReports;
  if (others.some((one) => counts(one) && isCertain(one.fit))) return [];
  const isOnlyByEditor = work.writers.length === 0 && file.edits.every(({ isByEditor }) => isByEditor);
  const twin = others.findIndex((one) => isPossible(one.fit));
  if (isPossible(fit) && twin !== -1) others.splice(twin, 1);
  // With nothing else at work, the file holds what the editor was last given.
  else if (!isCertain(fit) && isOnlyByEditor && others.some(({ onWire }) => onWire)) return [];
  const { turn, session, disk } = work;
  const entry = { frame: file.edits.at(-1)?.frame ?? turn.endFrame ?? turn.frame, turn: turn.number };
  const text = `${relativePath(disk?.home ?? null, file.path)} was ${kindOfRecords(file.seen?.records ?? []) ?? 'added and deleted'}`;
  return [{ session, entry, onWire: true, fit, text, label: `the change on the disk during turn ${turn.number}` }];
}
