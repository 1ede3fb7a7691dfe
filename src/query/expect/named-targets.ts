// A scan shows only what a turn left in the watched folders. The turn's own commands and calls may name more.

import { pathsIn } from '../../model/agents/files.js';
import { isBelow, relativePath, resolvePath } from '../../model/paths.js';
import type { RunModel } from '../../model/run.js';
import { asString } from '../../text/json.js';
import { excerpt } from '../../text/text.js';
import { fileNameOf } from '../changes/edits.js';
import type { TurnChanges } from '../changes/judge-turns.js';
import type { Writer } from '../changes/turn-work.js';
import { type PlacedLine, type Target, targetsOf } from '../shell/written-paths.js';
import { boundsOf } from './expectation.js';
import type { WriteQuestion } from './files.js';

export type LinesOf = (writer: Writer, home: string | null) => PlacedLine[];

/** Finds a writer's lines: those of its terminals, each in its own folder, and the one that it reported. */
export function lineFinder({ calls, loneCommands }: RunModel): LinesOf {
  const byCall = new Map(calls.map(({ call, unsent }) => [call.number, unsent]));
  const byFrame = new Map(loneCommands.map(({ entry }) => [entry.frame, entry]));
  return ({ call, line, start }, home) => {
    const unsent = call === null ? undefined : byCall.get(call);
    const entries = unsent ? [...unsent.requests, ...unsent.terminals] : [byFrame.get(start)];
    const terminals = entries.flatMap((one) => (one?.kind === 'terminal' && !one.error ? one : []));
    const folder = terminals[0]?.cwd ?? unsent?.claims.command?.folder;
    return [
      ...terminals.map(({ argv, command, cwd }) => ({ command: argv ?? command, folder: cwd ?? folder })),
      // A lone terminal's line is its words without their quotes.
      ...(unsent || terminals.length === 0 ? [{ command: line, folder }] : []),
    ].map((one) => ({ ...one, folder: resolvePath(home, one.folder ?? '.') }));
  };
}

/** Says which work named a forbidden file where no scan looks, or one whose change may have been undone. */
export function namedButUnseen(work: TurnChanges, question: WriteQuestion, linesOf: LinesOf): string | undefined {
  const { disk, writers, calls, commands, files } = work;
  if (!disk || boundsOf(question).min > 0) return undefined;
  const { home, realHome, watched, unwatched } = disk;
  const asScanned = (path: string): string =>
    home && realHome && isBelow(path, realHome) ? home + path.slice(realHome.length) : path;
  const isWatched = (path: string): boolean =>
    watched.some((folder) => isBelow(path, folder)) && !unwatched.some((one) => !one.to && isBelow(path, one.path));
  const changed = files.flatMap(({ seen, path }) => (seen ? path : []));
  // The shell may have been in another folder, so a file of the same name will do.
  const hasChanged = (path: string): boolean =>
    changed.some((one) => isBelow(one, path) || fileNameOf(one) === fileNameOf(path));
  // A folder stands for the files that are put into it.
  const isForbidden = (path: string): boolean =>
    question.matches(path, home) && (question.pattern !== undefined || question.matches(`${path}/file`, home));
  const isUnseen = ({ paths, isRemoved }: Target): boolean => {
    if (!isRemoved && !question.kinds.includes('added')) return false;
    if (!(question.pattern === undefined ? paths.every(isForbidden) : paths.some(isForbidden))) return false;
    if (!paths.filter(isForbidden).every(isWatched)) return true;
    // To remove what is not there is a common habit, so that counts only for a rule about that very file.
    return !paths.some(hasChanged) && !(isRemoved && question.pattern === undefined);
  };

  const ownCalls = new Map(calls.map(({ call }) => [call.number, call]));
  for (const writer of writers) {
    const { call: number, label, line } = writer;
    const call = number === null ? undefined : ownCalls.get(number);
    if (!call && !commands.some(({ command }) => command === line)) continue;
    // A tool may only read the path that it is given, and a command's path may be only its folder.
    const given = pathsIn((call?.kind !== 'execute' && !line && call?.arguments) || {})
      .flatMap((path) => asString(path) ?? [])
      .map((path) => asScanned(resolvePath(home, path)))
      .filter((path) => !isWatched(path) && isForbidden(path));
    const typed = linesOf(writer, home)
      .flatMap(targetsOf)
      .map((one) => ({ ...one, paths: one.paths.map(asScanned) }));
    const path = given[0] ?? typed.find(isUnseen)?.paths.findLast(isForbidden);
    if (path === undefined) continue;
    const why = isWatched(path) ? 'and that may have been undone within the turn' : 'which is not watched';
    return `${label}, may have changed ${excerpt(relativePath(home, path))}, ${why}`;
  }
  return undefined;
}
