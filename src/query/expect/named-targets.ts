// A scan shows only what a turn left in the watched folders. The turn's own commands and calls may name more.

import { pathsIn } from '../../model/agents/files.js';
import { isBelow, relativePath, resolvePath } from '../../model/paths.js';
import type { RunModel } from '../../model/run.js';
import { asString } from '../../text/json.js';
import { excerpt } from '../../text/text.js';
import { changesOfTurns, type TurnChanges } from '../changes/judge-turns.js';
import { type Folders, foldersAfter } from '../shell/folders.js';
import { type Target, targetsOf } from '../shell/written-paths.js';
import { boundsOf } from './expectation.js';
import type { WriteQuestion } from './files.js';

/** Says which work named a forbidden file where no scan looks, or one whose change may have been undone. */
export function namedButUnseen(model: RunModel, work: TurnChanges, question: WriteQuestion): string | undefined {
  const { disk, writers, calls, commands, files } = work;
  if (!disk || boundsOf(question).min > 0) return undefined;
  const { home, realHome, watched, unwatched } = disk;
  const asScanned = (path: string): string =>
    home && realHome && isBelow(path, realHome) ? home + path.slice(realHome.length) : path;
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
  const isUnseen = ({ paths, isRemoved }: Target, elsewhere: () => string[]): boolean => {
    if (!isRemoved && !question.kinds.includes('added')) return false;
    if (!(question.pattern === undefined ? paths.every(isForbidden) : paths.some(isForbidden))) return false;
    if (!paths.filter(isForbidden).every(isWatched)) return true;
    // To remove what is not there is a common habit, so that counts only for a rule about that very file.
    if (isRemoved && question.pattern === undefined) return false;
    return !paths.filter(isForbidden).some(hasChanged) && !elsewhere().some(standsIn);
  };

  const ownCalls = new Map(calls.map(({ call }) => [call.number, call]));
  for (const { call: number, label, line } of writers) {
    const call = number === null ? undefined : ownCalls.get(number);
    if (!call && !commands.some(({ command }) => command === line)) continue;
    // A tool may only read the path that it is given, and a command's path may be only its folder.
    const given = pathsIn((call?.kind !== 'execute' && !line && call?.arguments) || {})
      .flatMap((path) => asString(path) ?? [])
      .map((path) => asScanned(resolvePath(home, path)))
      .filter((path) => !isWatched(path) && isForbidden(path));
    const typed = targetsOf(line, home).map((one) => ({ ...one, paths: one.paths.map(asScanned) }));
    const elsewhere = (index: number): string[] =>
      foldersOfShell(model, work).flatMap((folder) => targetsOf(line, folder)[index]?.paths.map(asScanned) ?? []);
    const path =
      given[0] ?? typed.find((one, index) => isUnseen(one, () => elsewhere(index)))?.paths.findLast(isForbidden);
    if (path === undefined) continue;
    const why = isWatched(path) ? 'and that may have been undone within the turn' : 'which is not watched';
    return `${label}, may have changed ${excerpt(relativePath(home, path))}, ${why}`;
  }
  return undefined;
}

/** The folders in which a line of this turn may have begun. An agent's own shell may stay where an earlier line left it. */
function foldersOfShell(model: RunModel, { session, turn, calls, disk, files }: TurnChanges): string[] {
  const home = disk?.home ?? null;
  const earlier = changesOfTurns(model).filter((one) => one.session === session && one.turn.frame <= turn.frame);
  const entered = earlier
    .flatMap(({ commands }) => commands)
    .reduce<Folders>((before, { command }) => foldersAfter(command, before), [home]);
  const named = [
    ...calls.flatMap(({ unsent }) => unsent?.claims.command?.folder ?? []),
    ...session.entries.flatMap((entry) => (entry.kind === 'terminal' && entry.turn === turn.number && entry.cwd) || []),
  ];
  // A computed folder may be any.
  const folders = entered.flatMap((folder) => folder ?? files.map(({ path }) => `${path}/..`));
  return [...new Set([...folders, ...named].map((folder) => resolvePath(home, folder)))];
}
