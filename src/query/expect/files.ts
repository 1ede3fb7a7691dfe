import { localAddressesIn, pathsIn } from '../../model/agents/files.js';
import { folderIn } from '../../model/agents/generic.js';
import type { Certainty } from '../../model/call.js';
import type { ChangeKind } from '../../model/disk/records.js';
import { behindLink } from '../../model/disk/turn-disk.js';
import { mayWriteItself } from '../../model/join/built-in-calls.js';
import { isBelow, resolvePath } from '../../model/paths.js';
import type { RunModel } from '../../model/run.js';
import type { Entry, FileEntry, Session } from '../../model/session.js';
import { asArray, asObject, asString } from '../../text/json.js';
import { countWhile } from '../../text/lists.js';
import type { Evidence, Scope } from '../call-filter.js';
import { liveEntries, placesIn } from '../call-turns.js';
import { changesOfTurns } from '../changes/judge-turns.js';
import { endOfEntry, unseenAccessOf } from '../changes/writers.js';
import { Fit } from '../fit.js';
import { SESSION_OPENINGS } from '../idle-runs.js';
import { matchesFromAnyFolder, pathTest } from '../path-patterns.js';
import { textsThatMayRun } from '../unseen-work.js';
import { describeName, describePattern } from '../value-matchers.js';
import {
  type Action,
  type BlindSpot,
  type BuiltInCall,
  builtInCalls,
  doubtOfCall,
  judgeActions,
  workInScope,
} from './actions.js';
import { comparePaths, type PathContext, type WantedPaths } from './compare-paths.js';
import { boundsOf, type Counted, type ExpectationOf } from './expectation.js';
import { hasItemWithoutPath, pathsMaybeMeantBy, pathsMaybeRemovedBy } from './file-hints.js';
import type { Judgement, Subject, Wording } from './judge.js';
import { refuseMisreadGlob } from './slips.js';

/** One file that was read or written, or may have been. */
export interface Access extends PathContext {
  entry: Entry;
  onWire: boolean;
  /** The path and the content are each missing if the report or the request does not give them. */
  path?: string;
  content?: string | null;
  /** Whether the file is gone afterwards. */
  removal?: Certainty;
  /** Why the access may not have happened. */
  doubt: string | undefined;
}

type Verb = FileEntry['action'];

/** The files that a question is about. */
export interface FileQuestion extends WantedPaths, Scope, Counted {
  content?: unknown;
  evidence?: Evidence | undefined;
}

/** A question about writes. That of `onlyWrites` has no `pattern`, and is only about the watched folders. */
export interface WriteQuestion extends FileQuestion {
  kinds: ChangeKind[];
}

export function judgeReads(subject: Subject, expectation: ExpectationOf<'fileRead'>): Judgement {
  const { model, masks } = subject;
  const question = { ...expectation, pattern: expectation.fileRead, matches: pathTest(expectation.fileRead) };
  const accesses = accessesIn(model, 'read', question);
  refusePathAsRegExp(question, accesses);
  const unproven = workWithoutAccess(model, 'read', question);
  return judgeActions(subject, expectation, {
    noun: 'read',
    detail: describeQuestion(question),
    isOffered: (offered) => asObject(offered.fs).readTextFile === true,
    actions: accesses.map((access) => compareAccess(access, question, masks)),
    ...unproven,
    otherGaps: [...unproven.otherGaps, ...resourcesRead(model, question)],
  });
}

/** What the editor was asked for, and what the agent reports. */
export function accessesIn(model: RunModel, verb: Verb, { evidence = 'wire' }: FileQuestion): Access[] {
  const requested = liveEntries(model).flatMap(([session, entry]): Access[] => {
    if (entry.kind !== 'file' || entry.action !== verb || entry.status === 'error' || evidence === 'reported')
      return [];
    const doubt = entry.status === 'pending' ? 'the client has not answered' : undefined;
    return [{ session, entry, onWire: true, path: entry.path || undefined, content: entry.content, doubt }];
  });
  const reported = builtInCalls(model).flatMap((call) => accessesOf(call, verb, evidence !== 'reported'));
  return withLinksFollowed(model, inFoldersOfTheirTime(model, [...requested, ...reported]));
}

/** An agent may give the real path of a folder that its client named through a link, or the other way round. */
function withLinksFollowed(model: RunModel, accesses: Access[]): Access[] {
  if (!model.observations.has('disk')) return accesses;
  return accesses.map((access) => {
    const { session, entry, path } = access;
    const [file, folder] = [resolvePath(session.cwd, path ?? '.'), resolvePath(session.cwd, '.')];
    // Most paths are within the folder, and a question about reads has no other need to judge the changes.
    if (isBelow(file, folder)) return access;
    const turns = changesOfTurns(model);
    const { disk } = turns[countWhile(turns, ({ turn }) => turn.frame < entry.frame) - 1] ?? {};
    return disk?.home === folder ? { ...access, behindLink: behindLink(disk, file) } : access;
  });
}

/** A session keeps only its last folder, and may have been loaded in another one after an access. */
function inFoldersOfTheirTime({ exchanges }: RunModel, accesses: Access[]): Access[] {
  const openings = exchanges.filter(({ method, status }) => SESSION_OPENINGS.includes(method) && status === 'success');
  return accesses.map((access) => {
    const { session, entry } = access;
    const own = openings.filter((one) => one.session === session.id);
    const isReopened = own.some(({ method, frame }) => method !== 'session/new' && frame > entry.frame);
    const cwd = isReopened && asString(own.findLast(({ frame }) => frame < entry.frame)?.params.cwd);
    return cwd ? { ...access, session: { ...session, cwd } } : access;
  });
}

export function refusePathAsRegExp(question: FileQuestion, known: Pick<Access, 'path' | 'session'>[]): void {
  if (typeof question.pattern !== 'string' || boundsOf(question).min > 0) return;
  refuseMisreadGlob('path', question.pattern, (one) => {
    const test = pathTest(one);
    return known.some(({ path, session }) => path !== undefined && test(path, session.cwd));
  });
}

export function describeQuestion({ pattern = '', content }: FileQuestion): Wording['detail'] {
  return [`of ${describeName(pattern)}`, content !== undefined && `with content ${describePattern(content)}`];
}

/** With `leavesOutRequested`, a file that the editor was asked for is judged by that request. */
function accessesOf(call: BuiltInCall, verb: Verb, leavesOutRequested: boolean): Access[] {
  const { session, report: entry, unsent } = call;
  const { role, files, kind } = unsent.claims;
  const hasUnknownSource = kind === 'move' && !files.some(({ isRemoved }) => isRemoved);
  const removal: Certainty =
    kind === 'delete' ? 'certain' : hasUnknownSource || files.length === 0 ? 'possible' : 'ruled-out';
  const base = { session, entry, onWire: false, doubt: doubtOfCall(call) ?? unsent.claims.doubtOfAccess, removal };
  const resolve = (path: string): string => resolvePath(session.cwd, path);
  const answersFor = (path: string): FileEntry[] =>
    unsent.requests.filter((one): one is FileEntry => one.kind === 'file' && resolve(one.path) === resolve(path));

  if (verb === 'read' && role === 'write') {
    const edited = kind === 'edit' ? files.filter(({ content }) => content === undefined) : [];
    return edited.map(({ path }) => ({ ...base, path, doubt: 'it was edited, which reads it' }));
  }
  if (role === 'inert' && kind === 'fetch') {
    const paths = verb === 'read' ? [...unsent.claims.paths, ...localAddressesIn(entry)] : unsent.claims.paths;
    const doubt = verb === 'read' ? 'it may have fetched that file' : 'it may have saved what it fetched';
    return paths.map((path) => ({ ...base, path, doubt }));
  }
  if (role !== verb && !(verb === 'read' && role === 'shell')) return [];
  if (files.length === 0) return role === verb ? [base] : [];
  const named = files.map(({ path }) => resolve(path));
  const maybeRemoved = new Set(removal === 'ruled-out' ? pathsMaybeRemovedBy(call) : []);
  const removalOf = (path: string): Certainty => (maybeRemoved.has(resolve(path)) ? 'possible' : removal);
  // A relative path may start at a folder that the call names.
  const ownFolder = resolve(folderIn(asObject(entry.rawInput)) ?? '.');
  const inOwnFolder = files.map(({ path }) => resolvePath(ownFolder, path));
  const mentioned = new Set(
    role === verb ? [...unsent.claims.paths, ...inOwnFolder, ...pathsMaybeMeantBy(call), ...maybeRemoved] : [],
  );
  const further = [...mentioned].filter((path) => !named.includes(path) && answersFor(path).length === 0);
  const doubt = 'its report only mentions that file';
  const possible = further.map((path) => ({ ...base, path, removal: removalOf(path), doubt }));
  const accesses = files.flatMap(({ path, content, isRemoved }): Access[] => {
    const answers = answersFor(path);
    const isTakenAway = kind === 'delete' || kind === 'move' || isRemoved || maybeRemoved.has(resolve(path));
    const isFolder = path.endsWith('/') || resolve(path) === resolve('.');
    const access: Access = {
      ...base,
      path,
      content: verb === 'write' ? content : undefined,
      removal: isRemoved ? 'certain' : removalOf(path),
      isRecursive: asObject(entry.rawInput).recursive === true,
      mayBeFolder: isTakenAway || isFolder || (verb === 'read' && unsent.claims.isMcp !== false),
    };
    if (answers.some(({ status }) => status !== 'error')) return leavesOutRequested ? [] : [access];
    if (answers.length === 0 && resolvePath(ownFolder, path) !== resolve(path))
      return [{ ...access, doubt: 'its path may start at the folder that its call names' }];
    if (answers.length === 0) return [access];
    const mayDoItself = verb === 'read' || answers.some((one) => mayWriteItself(unsent.profile, one));
    return mayDoItself ? [{ ...access, doubt: 'the editor refused it, and the agent may have done it by itself' }] : [];
  });
  const lacksTarget = verb === 'write' && kind === 'move' && new Set([...named, ...further]).size < 2;
  return [...accesses, ...possible, ...(lacksTarget || (role === verb && hasItemWithoutPath(entry)) ? [base] : [])];
}

export function compareAccess(access: Access, wanted: FileQuestion, masks: Subject['masks']): Action {
  const { session, entry, onWire, path, content, doubt } = access;
  const fit = new Fit(true, masks);
  if (doubt !== undefined) fit.doubt(doubt);
  const unnamed = new Fit(true).doubt(`its ${onWire ? 'request' : 'report'} does not say which file`);
  const byPath = path === undefined ? { fit: unnamed, mayBeSeveral: !onWire } : comparePaths(path, access, wanted);
  fit.and(byPath.fit);
  if (content === undefined) fit.doubt('its content was not reported', wanted.content);
  else fit.compare('content', wanted.content, content);
  const text = path ?? (entry.kind === 'tool-call' ? (entry.title ?? '') : '');
  return { session, entry, onWire, fit, text, mayRepeat: byPath.mayBeSeveral };
}

/** The work that is no access: the calls that were stopped, and all that may touch any file without naming it. */
export function workWithoutAccess(model: RunModel, verb: Verb, question: FileQuestion) {
  const undone = model.calls.filter(
    ({ unsent, session }) =>
      unsent?.ran === 'ruled-out' &&
      unsent.claims.role === verb &&
      unsent.claims.paths.some((path) => question.matches(path, session?.cwd ?? null)),
  );
  const blindSpots = model.calls.flatMap((evidence): BlindSpot[] => {
    // A run with no agent already has a gap, so there only a call that names a file or a command is worth a mention.
    if (
      model.agents.length === 0 &&
      [...pathsIn(evidence.call.arguments ?? {}), ...textsThatMayRun(evidence)].length === 0
    )
      return [];
    const what = unseenAccessOf(evidence, verb);
    return what === undefined ? [] : [{ evidence, reason: `${what}, which may ${verb} any file` }];
  });
  const subagents = liveEntries(model).flatMap(([session, entry]) =>
    entry.kind === 'subagent' ? { session, entry } : [],
  );
  const isAtWork = workInScope(model, question);
  const otherGaps = [...model.loneCommands.filter(({ ran }) => ran !== 'ruled-out'), ...subagents]
    .filter(({ session, entry }) => isAtWork(placesIn(model, session, entry), entry.frame, endOfEntry(entry)))
    .map(({ entry: { kind, frame } }) => `the ${kind === 'subagent' ? kind : 'command'} in frame ${frame}`)
    .map((work) => `${work} may ${verb} any file`);
  return { undone, blindSpots, otherGaps };
}

/** A server's resource may be a file, also within a prompt. Its address may be on another machine, so this proves no read. */
function resourcesRead({ exchanges, sessions }: RunModel, scope: FileQuestion): string[] {
  const isInTurn = ({ turns }: Session, frame: number): boolean =>
    scope.turn === undefined ||
    turns.some((turn) => turn.number === scope.turn && turn.frame < frame && frame < (turn.endFrame ?? frame + 1));
  return exchanges.flatMap(({ method, status, params, result, frame }) => {
    if ((method !== 'resources/read' && method !== 'prompts/get') || status === 'error') return [];
    const { contents, messages } = asObject(result);
    const embedded = asArray(messages).map((message) => asObject(asObject(message).content).resource);
    const uris = [params, ...asArray(contents), ...embedded].flatMap((one) => asString(asObject(one).uri) ?? []);
    const paths = uris.flatMap(pathsOfResource);
    const isMeant = (session: Session): boolean =>
      (scope.session ?? session.id) === session.id &&
      isInTurn(session, frame) &&
      paths.some((path) => scope.matches(path, session.cwd));
    // With no session there is no folder, so a relative pattern may start at any.
    const mayBeMeant = (path: string): boolean => matchesFromAnyFolder(scope.matches, path);
    return (sessions.length > 0 ? sessions.some(isMeant) : paths.some(mayBeMeant))
      ? `the resource in frame ${frame} may be such a file`
      : [];
  });
}

/** A scheme of the server's own may stand before a file's path, as in `workspace://src/a.js`. */
function pathsOfResource(uri: string): string[] {
  const address = uri.replace(/[?#].*/s, '');
  if (/^file:/i.test(address)) return [address, address.replace(/^file:\/\/(?!\/|localhost\/)/i, '')];
  const path = address.replace(/^[\w+.-]+:(\/\/)?/, '');
  return /^https?:/i.test(address) || !/\.\w+$/.test(path) ? [] : [path, path.replace(/^[^/]*\//, '')];
}
