// What the disk adds to an expectation about writes: the files that changed, and which blind spots it covers.

import picomatch from 'picomatch';
import { sideOf } from '../../model/disk/patch.js';
import type { UnwatchedPath } from '../../model/disk/records.js';
import type { TurnDisk } from '../../model/disk/turn-disk.js';
import { isBelow, relativePath, resolvePath, withSlashes } from '../../model/paths.js';
import type { RunModel } from '../../model/run.js';
import type { Turn } from '../../model/session.js';
import { asObject } from '../../text/json.js';
import { countWhile, MAX_COMPARED } from '../../text/lists.js';
import { excerpt } from '../../text/text.js';
import type { Scope } from '../call-filter.js';
import { hasRaced, kindOfRecords } from '../changes/changes.js';
import { fileNameOf } from '../changes/edits.js';
import { changesOfTurns, type JudgedFile, type TurnChanges } from '../changes/judge-turns.js';
import { newFoldersOf } from '../changes/new-folders.js';
import { Fit, isCertain } from '../fit.js';
import { describeTurn, turnsIn } from '../idle-runs.js';
import { branchesOf, dependsOnUnicodeForm, mayLieBelow, OTHER_UNICODE_FORM, pathTest } from '../path-patterns.js';
import { type PlacedLine, writtenPathsOf } from '../shell/written-paths.js';
import type { MaskReader } from '../unmasking.js';
import { describeName, isRegExp, type NamePattern, regExpOf } from '../value-matchers.js';
import type { WriteQuestion } from './files.js';
import { lineFinder, namedButUnseen } from './named-targets.js';

/** One change on the disk, compared with what is wanted. */
export interface DiskMatch {
  work: TurnChanges;
  file: JudgedFile;
  fit: Fit;
}

const WHY_UNWATCHED: Record<UnwatchedPath['why'], string> = {
  ignored: 'is ignored',
  repository: "is a repository's own",
  link: 'is a link out of the folder',
  home: 'is the home folder',
  unreadable: 'cannot be read',
};

/** The turns in the scope, if any of them had the disk witness. */
export function turnsWithDisk(model: RunModel, scope: Scope): TurnChanges[] {
  if (!model.observations.has('disk')) return [];
  const meant = new Set(turnsIn(model, scope));
  const turns = changesOfTurns(model).filter(({ turn }) => meant.has(turn));
  return turns.some(({ disk }) => disk) ? turns : [];
}

export function matchesOnDisk(
  turns: TurnChanges[],
  question: WriteQuestion,
  masks: MaskReader | undefined,
): DiskMatch[] {
  const inScope = new Set(turns.map(({ turn }) => turn));
  const counted = new Set(
    turns.flatMap(({ files }) =>
      files.flatMap(({ seen, verdict, edits }) => (seen && verdict && edits.length > 0 ? seen.records : [])),
    ),
  );
  return turns.flatMap((work) =>
    work.files.flatMap((file): DiskMatch[] => {
      const { seen, verdict, path, edits } = file;
      const kind = seen && kindOfRecords(seen.records);
      // A change that two turns share is counted once.
      if (!seen || (edits.length === 0 && seen.records.every((record) => counted.has(record)))) return [];
      if (verdict) for (const record of seen.records) counted.add(record);
      const kinds = kind ? [kind] : (['added', 'deleted'] as const);
      if (!kinds.some((one) => question.kinds.includes(one))) return [];

      const fit = new Fit(true, masks);
      const cwd = work.disk?.home ?? null;
      const rival = seen.rivals.find((one) => !inScope.has(one));
      if (hasRaced(file)) fit.doubt('a scan raced with it, so it may have come before or after the turn');
      else if (rival && edits.length === 0) fit.doubt(`${describeTurn(rival)} ran at the same time`);
      if (!question.matches(path, cwd) && !matchesByRealPath(path, work, question)) {
        const aliases = work.disk?.unwatched.flatMap(({ path: link, to }) =>
          to && isBelow(path, to) ? link + path.slice(to.length) : [],
        );
        if (question.pattern !== undefined && aliases?.some((one) => question.matches(one, cwd)))
          fit.doubt('a link gives it such a name');
        else if (question.pattern !== undefined && dependsOnUnicodeForm(question.matches, path, cwd))
          fit.doubt(OTHER_UNICODE_FORM);
        else fit.differ('path', relativePath(cwd, path), question.pattern && describeName(question.pattern));
      }
      return [{ work, file, fit: compareContent(fit, file, question.content, masks) }];
    }),
  );
}

/** A change is also known by the real path of its folder. */
function matchesByRealPath(path: string, { disk }: TurnChanges, { matches }: WriteQuestion): boolean {
  if (!disk?.realHome || !disk.home || !isBelow(path, disk.home)) return false;
  return matches(disk.realHome + path.slice(disk.home.length), disk.realHome);
}

/** A patch has all of a new or small file, and else a part. What a part includes, the whole includes too. */
function compareContent(fit: Fit, { seen }: JudgedFile, wanted: unknown, masks: MaskReader | undefined): Fit {
  const last = seen?.records.at(-1);
  const parts = sideOf(last?.hunks ?? [], 'added');
  if (wanted === undefined || last?.isWhole) return fit.compare('content', wanted, parts.join(''));
  const source = isRegExp(wanted) ? wanted.source : asObject(wanted).$pattern;
  const holdsForPart =
    typeof source === 'string' ? !/[$^]|\(\?<?!/.test(source) : asObject(wanted).$include !== undefined;
  if (holdsForPart && parts.some((part) => isCertain(new Fit(true, masks).compare('', wanted, part)))) return fit;
  const isOtherText =
    typeof wanted === 'string' && parts.some((part) => !part.includes('[masked') && !wanted.includes(part));
  return isOtherText
    ? fit.compare('content', wanted, parts.join('…\n'))
    : fit.doubt('the recording has only a part of its content');
}

/** No scan has a file that was made and removed within a turn. Only its report and its absence tell of it. */
function cameAndWent({ seen, edits, verdict }: JudgedFile, { named }: TurnDisk): boolean {
  const last = edits.at(-1);
  return !seen && verdict === undefined && last?.isRemoval === false && named.get(last.path)?.size === null;
}

/** Why the disk may not show every such change of these turns. */
export function gapsOnDisk(model: RunModel, turns: TurnChanges[], question: WriteQuestion): string[] {
  if (turns.length === 0) return [];
  const linesOf = lineFinder(model);
  const racedTurns = turnsWithNoScanBetween(model);
  const patterns = question.pattern === undefined ? (question.forbidden ?? []) : [question.pattern];
  return turns.flatMap((work) => {
    const { disk, turn, writers } = work;
    if (!disk) return [];
    const during = (reason: string): string => `in ${describeTurn(turn)}, ${reason}`;
    const mayMatch = (path: string): boolean =>
      question.matches(path, disk.home) ||
      question.matches(`${path}/file`, disk.home) ||
      patterns.some((pattern) => mayLieBelow(pattern, `${path}/`, disk.home));
    const shown = (path: string): string => excerpt(relativePath(disk.home, path));
    const typed = writers.flatMap((writer) =>
      (question.pattern === undefined ? linesOf(writer, disk.home).flatMap(writtenPathsOf) : [])
        .filter((path) => question.matches(path, disk.home))
        .flatMap((path) => disk.unwatched.filter((one) => one.to === undefined && isBelow(path, one.path)))
        .map((one) => ({ ...one, writer })),
    );
    const [writer] = writers;
    const asked = writer && disk.unwatched.find((one) => isAskedAbout(one, question) && mayMatch(one.path));
    const unwatched = typed.find(({ path }) => mayMatch(path)) ?? (asked && { ...asked, writer });
    const raced = racedTurns.get(turn);
    const made = writers.length > 0 && question.pattern === undefined ? newFoldersOf(work).find(mayMatch) : undefined;
    const outside = writers.find((one) =>
      patterns.some((pattern) => linesOf(one, disk.home).some((line) => mayReachOutside(work, pattern, line))),
    );
    const outliving = question.turn === undefined ? writers.find(({ end }) => end > (turn.endFrame ?? end)) : undefined;
    const unknown = disk.unknown.find(
      (path) => mayMatch(path) || (question.pattern === undefined && path === disk.home),
    );
    const passing = work.files.find((file) => cameAndWent(file, disk) && question.matches(file.path, disk.home));
    return [
      ...disk.gaps.map(({ reason }) => during(reason)),
      passing && question.kinds.includes('deleted') && during(`${shown(passing.path)} was written, and is gone`),
      unknown !== undefined && during(`a scan came too late to know what happened to ${shown(unknown)}`),
      raced && during(`a change may be hidden: no scan came between its work and that of ${describeTurn(raced)}`),
      unwatched &&
        `${unwatched.writer.label}, may write in ${shown(unwatched.path)}, which ${WHY_UNWATCHED[unwatched.why]} and is not watched`,
      made !== undefined && `${writers[0]?.label}, may have made ${shown(made)}, a folder that is not watched`,
      outside && `${outside.label}, may write outside the watched folders`,
      namedButUnseen(model, work, question, linesOf),
      outliving && `${outliving.label}, may have gone on after its turn, when nothing is watched`,
    ].filter((reason) => typeof reason === 'string');
  });
}

/** Pairs of turns with no scan between their work. The later may have undone a change of the earlier, unseen. */
function turnsWithNoScanBetween(model: RunModel): Map<Turn, Turn> {
  const pairs = new Map<Turn, Turn>();
  const working = changesOfTurns(model)
    .filter(({ disk, writers, edits }) => disk && !disk.paced && writers.length + edits.length > 0)
    .sort((one, other) => one.turn.startedAt - other.turn.startedAt);
  for (const [index, { turn, disk, writers }] of working.entries()) {
    if (writers.length === 0 || turn.endedAt === null) continue;
    const { endedAt } = turn;
    for (const scan of disk?.scans.filter(({ after }) => after >= endedAt) ?? []) {
      const end = countWhile(working, (one) => one.turn.startedAt < scan.endedAt);
      const later = working
        .slice(index + 1, Math.min(end, index + MAX_COMPARED))
        .find(
          (one) =>
            one.turn.startedAt >= endedAt &&
            (one.calls[0]?.call.startedAt ?? one.turn.startedAt) < scan.endedAt &&
            one.disk?.scans.some(({ folder }) => folder === scan.folder),
        );
      if (later) pairs.set(turn, later.turn).set(later.turn, turn);
    }
  }
  return pairs;
}

/** Whether an unwatched path matters to a question. `.git` does only by name, and a link to a watched place never. */
function isAskedAbout(
  { path, why, to, isGone }: TurnDisk['unwatched'][number],
  { pattern, kinds, forbidden = [] }: WriteQuestion,
): boolean {
  if (isGone && why !== 'link' && kinds.includes('deleted')) return true;
  const name = fileNameOf(path);
  if (pattern === undefined)
    return why === 'unreadable' || (to === undefined && forbidden.some((glob) => glob.split(/[/{,}]/).includes(name)));
  return why === 'repository' ? new RegExp(`\\${name}\\b`).test(textOf(pattern)) : to === undefined;
}

/** Whether a pattern names files that no scan sees. So does one for a dot folder anywhere, which is likely in the home. */
export function liesOutside(work: TurnChanges, pattern: NamePattern | undefined): boolean {
  const { disk } = work;
  if (pattern === undefined || !disk) return false;
  if (branchesOf(pattern).some((one) => liesOutside(work, one))) return true;
  const text = textOf(pattern);
  if (typeof pattern !== 'string' && !/^(\/|[A-Za-z]:|\.\.\/)/.test(text)) return false;
  const base =
    typeof pattern === 'string' ? picomatch.scan(withSlashes(text)).base : (/^[\w/.: -]*\//.exec(text)?.[0] ?? '/');
  const isOfHome = /^\*\*\/\.(?!git\/)[^/*]+\//.test(text);
  return isOfHome || !disk.watched.some((folder) => isBelow(resolvePath(disk.home, base), folder));
}

function mayReachOutside(work: TurnChanges, pattern: NamePattern, { command, folder }: PlacedLine): boolean {
  if (liesOutside(work, pattern)) return true;
  if (/^\*\*(\/\*)?$/.test(textOf(pattern))) return false;
  const { home = null, watched = [] } = work.disk ?? {};
  const paths = (
    [command]
      .flat()
      .join(' ')
      .match(/(?<=^|[\s"'=<>])((~|\$\{?HOME\}?|\.\.)?\/|([A-Za-z]:|\.\.)[\\/])[^\s"';|&<>()]*/g) ?? []
  ).map((word) => resolvePath(folder, word.replace(/^\$\{?HOME\}?/, '~')));
  return paths.some(
    (path) =>
      !/^\/(dev|(usr\/)?(local\/)?bin)\//.test(path) &&
      !watched.some((folder) => isBelow(path, folder)) &&
      pathTest(pattern)(path, home),
  );
}

function textOf(pattern: NamePattern): string {
  return typeof pattern === 'string' ? pattern : regExpOf(pattern).source.replace(/^\^|\\(?=\W)/g, '');
}
