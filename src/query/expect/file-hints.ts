// An unknown agent's file tool may say more in its input than its kind and its locations do. This only ever adds a doubt.

import { replacementsIn } from '../../model/agents/edit-input.js';
import { diffsOf } from '../../model/agents/files.js';
import { membersOf } from '../../model/arguments/values.js';
import { resolvePath } from '../../model/paths.js';
import { asObject, asString } from '../../text/json.js';
import { tokensOf } from '../../text/words.js';
import type { BuiltInCall } from './actions.js';

const MAX_DEPTH = 8;
/** These keys hold a file's text, or what a tool is to leave aside. */
const DATA_KEY = /content|text|str(ing)?$|search|replace|exclu|ignor/i;
const REMOVAL = /^(delete|remove|rename|move)$/;
const REMOVED_IN_PATCH =
  /^(?:--- (?:a\/)?([^\t\r\n]+).*\r?\n\+\+\+ \/dev\/null|diff --git a\/(.+) b\/.*\r?\ndeleted file|(?:rename from|\*\*\* Delete File:) (.+))/gm;
const LIKE_FILES = /^(file:\/|(?!\w+:\/\/)\S*(\*|\.[a-z]\w*$))/i;

/** The absolute paths that a reported edit may have taken away, although its kind is no deletion or move. */
export function pathsMaybeRemovedBy({ report, session, unsent }: BuiltInCall): string[] {
  const { claims, profile } = unsent;
  if (claims.role !== 'write') return [];
  const resolve = (path: string): string => resolvePath(session.cwd, path);
  if (claims.isMcp === false) {
    // The source of a move is then named only in the request for permission.
    const kept = profile.marksDeletions ? unsent.diffs.flatMap(({ path }) => asString(path) ?? []).map(resolve) : [];
    return claims.files.map(({ path }) => resolve(path)).filter((path) => kept.length > 0 && !kept.includes(path));
  }
  const texts = textsIn(report.rawInput);
  const inPatches = texts.flatMap((text) => [...text.matchAll(REMOVED_IN_PATCH)].map((one) => one.slice(1).join('')));
  const actions = [claims.name, report.title ?? '', ...texts.filter((text) => /^[\w-]{1,40}$/.test(text))];
  // A report that marks what it removed, or says what it does to each file, leaves nothing to guess.
  const isExplicit =
    claims.files.some(({ isRemoved }) => isRemoved) ||
    diffsOf(report).some(({ changes }) => changes) ||
    replacementsIn(report.rawInput).length > 0;
  const namesRemoval = !isExplicit && actions.some((text) => REMOVAL.test(tokensOf(text)[0] ?? ''));
  const diffs = diffsOf(report).flatMap(({ path, newText, _meta }) =>
    typeof path === 'string'
      ? { path: resolve(path), newText: asObject(_meta).kind === 'delete' ? null : newText }
      : [],
  );
  const isKept = (path: string): boolean => diffs.some((diff) => diff.path === path && Boolean(diff.newText));
  const named = claims.files.flatMap(({ path, content }) => (namesRemoval && !content ? resolve(path) : []));
  return [
    ...inPatches.map(resolve),
    ...named.filter((path) => !isKept(path)),
    ...diffs.flatMap(({ path, newText }) => (asString(newText) === undefined ? path : [])),
  ];
}

/** The absolute paths and patterns of files that an input has under any name. An edit's values are text, so only its keys count. */
export function pathsMaybeMeantBy({ report, session, unsent: { claims } }: BuiltInCall): string[] {
  if (claims.isMcp === false) return [];
  const keys = membersOf(report.rawInput).flatMap(([, member]) => membersOf(member).map(([key]) => key));
  const texts = claims.role === 'read' ? textsIn(report.rawInput) : keys.filter((key) => key.includes('/'));
  return texts.filter((text) => LIKE_FILES.test(text)).map((path) => resolvePath(session.cwd, path));
}

/** Whether a location or a diff has something other than text for its path. */
export function hasItemWithoutPath(report: BuiltInCall['report']): boolean {
  const paths = [...report.locations, ...diffsOf(report)].map((item) => asObject(item).path);
  return paths.some((path) => path !== undefined && typeof path !== 'string');
}

function textsIn(value: unknown, depth = MAX_DEPTH): string[] {
  const members = depth === 0 ? [] : membersOf(value);
  if (members.length === 0) return typeof value === 'string' ? [value] : [];
  return members.flatMap(([key, member]) =>
    DATA_KEY.test(key) && !/patch|diff/i.test(key) ? [] : textsIn(member, depth - 1),
  );
}
