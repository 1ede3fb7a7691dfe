// A scan shows only what a turn left in the watched folders. The turn's own commands and calls may name more.

import { deepPathsIn } from '../../model/agents/files.js';
import { folderIn } from '../../model/agents/generic.js';
import { behindLink } from '../../model/disk/turn-disk.js';
import { isBelow, relativePath, resolvePath } from '../../model/paths.js';
import type { RunModel } from '../../model/run.js';
import { asString } from '../../text/json.js';
import { excerpt } from '../../text/text.js';
import { changesOfTurns, type TurnChanges } from '../changes/judge-turns.js';
import type { Writer } from '../changes/turn-work.js';
import { type CommandPattern, findCommands } from '../shell/find-commands.js';
import { type Folders, foldersAfter } from '../shell/folders.js';
import { type PlacedLine, type Target, targetsOf } from '../shell/written-paths.js';
import { textsThatMayRun } from '../unseen-work.js';
import { boundsOf } from './expectation.js';
import type { WriteQuestion } from './files.js';

const RESTORING =
  /^((git|hg|jj|svn) (checkout|restore|reset|revert|stash|switch|apply|update|undo)\b|tar (-?[a-z]*x|.* (-[a-z]*x|--extract))|(unzip|patch)( |$))/;
/** The commands that put a file back without naming it: from a repository, an archive or a patch. */
const RESTORES: CommandPattern = { source: RESTORING, test: (text) => RESTORING.test(text) };

export type LinesOf = (writer: Writer, home: string | null) => PlacedLine[];

/** Finds a writer's lines: those of its terminals, each in its own folder, the one that it reported, and any that it was given. */
export function lineFinder({ calls, loneCommands }: RunModel): LinesOf {
  const byCall = new Map(calls.map((one) => [one.call.number, one]));
  const byFrame = new Map(loneCommands.map(({ entry }) => [entry.frame, entry]));
  return ({ call, line, start }, home) => {
    const evidence = call === null ? undefined : byCall.get(call);
    const unsent = evidence?.unsent;
    const reported = unsent?.claims.command;
    const entries = unsent ? [...unsent.requests, ...unsent.terminals] : [byFrame.get(start)];
    const terminals = entries.flatMap((one) => (one?.kind === 'terminal' && !one.error ? one : []));
    const folder = terminals[0]?.cwd ?? reported?.folder ?? folderIn(evidence?.call.arguments ?? {});
    // A lone terminal's line is its words without their quotes.
    const own = reported && reported.source !== 'guess' ? [reported.line] : terminals.length === 0 ? [line] : [];
    // Other text, such as a page or a query, would be full of redirections.
    const given = evidence ? textsThatMayRun(evidence, false) : [];
    return [
      ...terminals.map(({ argv, command, cwd }) => ({ command: argv ?? command, folder: cwd ?? folder })),
      ...[...own, ...given].map((command) => ({ command, folder })),
    ].map((one) => ({ ...one, folder: resolvePath(home, one.folder ?? '.') }));
  };
}

/** Says which work named a forbidden file where no scan looks, or one whose change may have been undone. */
export function namedButUnseen(
  model: RunModel,
  work: TurnChanges,
  question: WriteQuestion,
  linesOf: LinesOf,
): string | undefined {
  const { disk, writers, calls, commands, files } = work;
  if (!disk || boundsOf(question).min > 0) return undefined;
  const { home, watched, unwatched } = disk;
  const asScanned = (path: string): string => behindLink(disk, path) ?? path;
  const isWatched = (path: string): boolean =>
    watched.some((folder) => isBelow(path, folder)) && !unwatched.some((one) => !one.to && isBelow(path, one.path));
  const hasChanged = (path: string): boolean => files.some((file) => file.seen && isBelow(file.path, path));
  // The shell may have been in another folder. Its file stands in for a banned one, unless an edit explains that change.
  const standsIn = (path: string): boolean =>
    files.some(
      (file) => file.seen && isBelow(file.path, path) && (question.pattern === undefined || file.agreement !== 'shown'),
    );
  // A folder stands for the files that are put into it.
  const isForbidden = (path: string): boolean =>
    question.matches(path, home) && (question.pattern !== undefined || question.matches(`${path}/file`, home));
  let restored: string[] | undefined;
  const mayRestore = (path: string): boolean => {
    restored ??= writers
      .flatMap((writer) => linesOf(writer, home).flatMap((line) => foldersFilledBy(line, watched)))
      .map(asScanned);
    return restored.some((folder) => isBelow(path, folder));
  };
  const isUnseen = ({ paths, isRemoved, mayBeAbsent, isComputed }: Target, elsewhere: () => string[]): boolean => {
    if (!isRemoved && !question.kinds.includes('added')) return false;
    if (!(question.pattern === undefined ? paths.every(isForbidden) : paths.some(isForbidden))) return false;
    if (!paths.filter(isForbidden).every(isWatched)) return true;
    // To remove what is not there is a common habit, so that counts only for a rule about that very file.
    if (isComputed || (mayBeAbsent && question.pattern === undefined && !paths.some(mayRestore))) return false;
    return !paths.filter(isForbidden).some(hasChanged) && !paths.some(standsIn) && !elsewhere().some(standsIn);
  };

  const ownCalls = new Map(calls.map(({ call }) => [call.number, call]));
  for (const writer of writers) {
    const { call: number, label, line } = writer;
    const call = number === null ? undefined : ownCalls.get(number);
    if (!call && !commands.some(({ command }) => command === line)) continue;
    // A tool may only read the path that it is given, and a command's path may be only its folder.
    const given = deepPathsIn((call?.kind !== 'execute' && !line && call?.arguments) || {})
      .flatMap((path) => asString(path) ?? [])
      .map((path) => asScanned(resolvePath(home, path)))
      .filter((path) => !isWatched(path) && isForbidden(path));
    const typed = linesOf(writer, home).flatMap((placed) => {
      const targetsIn = (folder: string): Target[] =>
        targetsOf({ ...placed, folder }).map((one) => ({ ...one, paths: one.paths.map(asScanned) }));
      const elsewhere = (index: number): string[] =>
        foldersOfShell(model, work).flatMap((folder) => targetsIn(folder)[index]?.paths ?? []);
      return targetsIn(placed.folder).filter((one, index) => isUnseen(one, () => elsewhere(index)));
    });
    const path = given[0] ?? typed[0]?.paths.findLast(isForbidden);
    if (path === undefined) continue;
    const why = isWatched(path) ? 'and that may have been undone within the turn' : 'which is not watched';
    const shown = isBelow(path, resolvePath(null, '~')) ? path.slice(1) : relativePath(home, path);
    return `${label}, may have changed ${excerpt(shown)}, ${why}`;
  }
  return undefined;
}

/** The folders into which a line may put files that it does not name, as `cp -r backup/. .` does. */
function foldersFilledBy(line: PlacedLine, watched: string[]): string[] {
  if (findCommands({ command: line.command, exitCode: undefined }, RESTORES).length > 0) return watched;
  return targetsOf(line).flatMap(({ paths, isRemoved }) => (isRemoved ? [] : paths));
}

/** The folders in which a line of this turn may have begun. An agent's own shell may stay where an earlier line left it. */
function foldersOfShell(model: RunModel, { session, turn, disk, files }: TurnChanges): string[] {
  const home = disk?.home ?? null;
  const earlier = changesOfTurns(model).filter((one) => one.session === session && one.turn.frame <= turn.frame);
  const entered = earlier
    .flatMap(({ commands }) => commands)
    .reduce<Folders>((before, { command }) => foldersAfter(command, before), [home]);
  // A computed folder may be any.
  const folders = entered.flatMap((folder) => folder ?? files.map(({ path }) => `${path}/..`));
  return [...new Set(folders.map((folder) => resolvePath(home, folder)))];
}
