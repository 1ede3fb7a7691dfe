import { isAbsolutePath, isWindowsPath, pathsBehindLink, resolvePath } from '../../model/paths.js';
import type { Session } from '../../model/session.js';
import { Fit, isPossible } from '../fit.js';
import {
  dependsOnUnicodeForm,
  matchesFromAnyFolder,
  mayLieBelow,
  OTHER_UNICODE_FORM,
  otherSpellingsOf,
  type PathTest,
  pathTest,
  textOfPattern,
} from '../path-patterns.js';
import { inCaseOf } from '../shell/other-names.js';
import { describeName, type NamePattern } from '../value-matchers.js';
import { namesNoFile, pathsWithin, withoutAdditions } from './malformed-paths.js';

/** What is known of a recorded path beside its text. */
export interface PathContext {
  session: Session;
  /** The path was moved, deleted, or read by a tool that we do not know, and may have been a folder. */
  mayBeFolder?: boolean;
  /** Its call was to go through folders, so a name with a dot in it may be one too. */
  isRecursive?: boolean;
  /** The path within the session's folder, where the disk shows that it leads there through a link. */
  behindLink?: string | undefined;
}

export interface WantedPaths {
  /** The pattern is undefined where `matches` stands for no single one. */
  pattern: NamePattern | undefined;
  matches: PathTest;
  /** The globs that `onlyWrites` excludes with a `!`. */
  forbidden?: string[];
}

/** How a path compares. A pattern or a folder may stand for any number of files. */
interface PathFit {
  fit: Fit;
  mayBeSeveral?: boolean;
}

/** What `onlyWrites` excludes is a ban, and is doubted as any other is. */
export function comparePaths(given: string, access: PathContext, wanted: WantedPaths): PathFit {
  // A pattern from the root may be spelled as the agent spells its paths.
  const isMeantAsGiven =
    isAbsolutePath(textOfPattern(wanted.pattern ?? '')) && wanted.matches(given, access.session.cwd);
  const path = (!isMeantAsGiven && access.behindLink) || given;
  const bans = (wanted.forbidden ?? []).map((pattern) => ({ pattern, matches: pathTest(pattern) }));
  const own = comparePath(path, access, wanted);
  return [own, ...bans.map((ban) => comparePath(path, access, ban))].find(({ fit }) => isPossible(fit)) ?? own;
}

function comparePath(path: string, access: PathContext, wanted: WantedPaths): PathFit {
  const { session, mayBeFolder, isRecursive } = access;
  const { cwd } = session;
  const { pattern = '**', matches } = wanted;
  const fit = new Fit(true);
  if (/\*|\{[^{}]*,[^{}]*\}/.test(path))
    return { fit: fit.doubt('its report gives a pattern of files'), mayBeSeveral: true };
  if (namesNoFile(path) || pathsWithin(path).some((one) => matches(one, cwd) !== matches(path, cwd)))
    return { fit: fit.doubt('its path is malformed'), mayBeSeveral: true };
  const others = otherSpellingsOf(path, pattern, cwd);
  const differsFrom: PathTest = (other, folder) => matches(other, folder) !== matches(path, cwd);
  if (others.some((other) => differsFrom(other, cwd)))
    return { fit: fit.doubt('the recording does not say which folder its path starts at') };
  if (
    cwd !== null &&
    pathsBehindLink(resolvePath(cwd, path), resolvePath(cwd, '.')).some((one) => differsFrom(one, cwd))
  )
    return { fit: fit.doubt("its path may lead into the session's folder through a link") };
  if (cwd === null && matchesFromAnyFolder(differsFrom, path))
    return { fit: fit.doubt("the recording does not give its session's folder") };
  if (wanted.pattern !== undefined && dependsOnUnicodeForm(matches, path, cwd))
    return { fit: fit.doubt(OTHER_UNICODE_FORM) };
  if (matches(path, cwd)) return { fit };
  const mayHoldMatch = (one: string): boolean => mayLieBelow(pattern, isRecursive ? `${one}/` : one, cwd);
  if (mayBeFolder && wanted.pattern !== undefined && [path, ...others].some(mayHoldMatch))
    return { fit: fit.doubt('it may have been a folder with such a file'), mayBeSeveral: true };
  if (matches(asOnWindows(path, pattern, cwd), cwd))
    return { fit: fit.doubt('it matches only as Windows reads its path') };
  if (withoutAdditions(path).some((one) => matches(one, cwd)))
    return { fit: fit.doubt('it matches only without an addition to its path, such as numbers of lines') };
  return { fit: fit.differ('path', path, describeName(pattern)) };
}

/** An agent on Windows may be given a folder such as `/c/repo`, so a backslash is a sign by itself. */
function asOnWindows(path: string, pattern: NamePattern, cwd: string | null): string {
  if (!path.includes('\\') && !isWindowsPath(resolvePath(cwd, path))) return path;
  return inCaseOf(describeName(pattern), path.replaceAll('\\', '/'));
}
