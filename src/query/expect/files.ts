import { localAddressesIn } from '../../model/agents/files.js';
import { textOfCommand } from '../../model/agents/profile.js';
import { resolvePath } from '../../model/paths.js';
import type { CallEvidence, RunModel } from '../../model/run.js';
import type { Entry, FileEntry, Session } from '../../model/session.js';
import { asArray, asObject, asString } from '../../text/json.js';
import { excerpt } from '../../text/text.js';
import { Fit } from '../match.js';
import { mayLieBelow, otherSpellingsOf, type PathTest, pathTest } from '../path-patterns.js';
import { textsThatMayRun } from '../unseen-work.js';
import { describeName, describePattern, type NamePattern } from '../value-matchers.js';
import { type Action, type BlindSpot, type BuiltInCall, builtInCalls, doubtOfCall, judgeActions } from './actions.js';
import { endOfEntry, liveEntries, placesIn, workInScope } from './entries.js';
import { boundsOf, type ExpectationOf } from './expectation.js';
import type { Judgement, Subject } from './judge.js';
import { refuseRegExpAsGlob } from './near-names.js';

/** One file that was read or written, or may have been. */
interface Access {
  session: Session;
  entry: Entry;
  onWire: boolean;
  /** Each of these two is missing if the report or the request does not give it. */
  path?: string;
  content?: string | null;
  /** It was moved, deleted, or read by a tool that we do not know, and may have been a folder. */
  mayBeFolder?: boolean;
  /** Why it may not have happened. */
  doubt: string | undefined;
}

type FileExpectation = ExpectationOf<'fileRead' | 'fileWritten'>;
type Verb = FileEntry['action'];

export function judgeFiles(subject: Subject, expectation: FileExpectation): Judgement {
  const { model } = subject;
  const { content, evidence = 'wire' } = expectation;
  const [verb, pattern] =
    'fileRead' in expectation
      ? (['read', expectation.fileRead] as const)
      : (['write', expectation.fileWritten] as const);
  const requested = liveEntries(model).flatMap(([session, entry]): Access[] => {
    if (entry.kind !== 'file' || entry.action !== verb || entry.status === 'error' || evidence === 'reported')
      return [];
    const doubt = entry.status === 'pending' ? 'the client has not answered' : undefined;
    return [{ session, entry, onWire: true, path: entry.path || undefined, content: entry.content, doubt }];
  });
  const reported = builtInCalls(model).flatMap((call) => accessesOf(call, verb, evidence !== 'reported'));
  const matches = pathTest(pattern);
  if (typeof pattern === 'string' && boundsOf(expectation).min === 0)
    refuseRegExpAsGlob('path', pattern, (one) => {
      const test = pathTest(one);
      return [...requested, ...reported].some(({ path, session }) => path !== undefined && test(path, session.cwd));
    });
  return judgeActions(subject, expectation, {
    noun: verb,
    detail: `of ${describeName(pattern)}${content === undefined ? '' : ` with content ${describePattern(content)}`}`,
    isOffered: (offered) => asObject(offered.fs)[verb === 'read' ? 'readTextFile' : 'writeTextFile'] === true,
    actions: [...requested, ...reported].map((access) => compare(access, pattern, matches, expectation, subject.masks)),
    blindSpots: model.calls.flatMap((call) => blindSpotOf(call, verb) ?? []),
    undone: model.calls.filter(
      ({ unsent, session }) =>
        unsent?.ran === 'ruled-out' &&
        unsent.claims.role === verb &&
        unsent.claims.paths.some((path) => matches(path, session?.cwd ?? null)),
    ),
    otherGaps: [
      ...commandsOutsideCalls(model, expectation, verb),
      ...(verb === 'read' ? resourcesRead(model, expectation, matches) : []),
    ],
  });
}

/** With `leavesOutRequested`, a file that the editor was asked for is judged by that request. */
function accessesOf(call: BuiltInCall, verb: Verb, leavesOutRequested: boolean): Access[] {
  const { session, report: entry, unsent } = call;
  const { role, files, kind } = unsent.claims;
  const base = { session, entry, onWire: false, doubt: doubtOfCall(call) };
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
  const further =
    role === verb ? unsent.claims.paths.filter((path) => !named.includes(path) && answersFor(path).length === 0) : [];
  const possible = further.map((path) => ({ ...base, path, doubt: 'its report only mentions that file' }));
  const accesses = files.flatMap(({ path, content, isRemoved }): Access[] => {
    const answers = answersFor(path);
    const access = {
      ...base,
      path,
      content: verb === 'write' ? content : undefined,
      mayBeFolder:
        kind === 'delete' || kind === 'move' || isRemoved || (verb === 'read' && unsent.claims.isMcp !== false),
    };
    if (answers.some(({ status }) => status !== 'error')) return leavesOutRequested ? [] : [access];
    if (answers.length === 0) return [access];
    const mayDoItself = verb === 'read' || unsent.profile.writesBesideEditor;
    return mayDoItself ? [{ ...access, doubt: 'the editor refused it, and the agent may have done it by itself' }] : [];
  });
  const lacksTarget = verb === 'write' && kind === 'move' && new Set([...named, ...further]).size < 2;
  return [...accesses, ...possible, ...(lacksTarget ? [base] : [])];
}

function compare(
  access: Access,
  pattern: NamePattern,
  matches: PathTest,
  wanted: FileExpectation,
  masks: Subject['masks'],
): Action {
  const { session, entry, onWire, path, content, doubt } = access;
  const fit = new Fit(true, masks);
  if (doubt !== undefined) fit.doubt(doubt);
  const others = path === undefined ? [] : otherSpellingsOf(path, pattern, session.cwd);
  if (path === undefined) fit.doubt(`its ${onWire ? 'request' : 'report'} does not say which file`);
  else if (path.includes('*')) fit.doubt('its report gives a pattern of files');
  else if (others.some((other) => matches(other, session.cwd) !== matches(path, session.cwd)))
    fit.doubt('the recording does not say which folder its path starts at');
  else if (!matches(path, session.cwd)) {
    if (access.mayBeFolder && [path, ...others].some((one) => mayLieBelow(pattern, one, session.cwd)))
      fit.doubt('it may have been a folder with such a file');
    else fit.differ('path', path, describeName(pattern));
  }
  if (content === undefined) fit.doubt('its content was not reported', wanted.content);
  else fit.compare('content', wanted.content, content);
  return { session, entry, onWire, fit, text: path ?? (entry.kind === 'tool-call' ? (entry.title ?? '') : '') };
}

/** No tap sees which files these touch. */
function blindSpotOf(evidence: CallEvidence, verb: Verb): BlindSpot | undefined {
  const { unsent, wire } = evidence;
  const spot = (what: string): BlindSpot => ({ evidence, reason: `${what}, which may ${verb} any file` });
  if (!unsent)
    return verb === 'write' && wire?.definition?.annotations?.readOnlyHint === true
      ? undefined
      : spot("ran a server's tool");
  const { role, isMcp, command, kind } = unsent.claims;
  // A tapped server would have got the request.
  if (unsent.ran === 'ruled-out' || (isMcp && !unsent.blindSpot)) return undefined;
  if (command?.source === 'typed') return spot(`ran the command ${excerpt(textOfCommand(command), 80)}`);
  if (role === 'shell' || unsent.terminals.length > 0) return spot('ran a command');
  if (role !== undefined && textsThatMayRun(evidence).some((text) => /\s/.test(String(text))))
    return spot('was given a command');
  if (role === 'delegate' || (role === 'search' && unsent.claims.mayDelegate)) return spot('ran a subagent');
  if (role === 'search' && verb === 'read') return spot('ran a search');
  if (role === 'write' && verb === 'read' && ['read', 'search', 'fetch'].includes(kind))
    return spot(`ran a ${kind} that shows a diff`);
  return role === undefined ? spot('ran a tool that we do not know') : undefined;
}

function commandsOutsideCalls(model: RunModel, scope: FileExpectation, verb: Verb): string[] {
  const subagents = liveEntries(model).flatMap(([session, entry]) =>
    entry.kind === 'subagent' ? { session, entry } : [],
  );
  const isAtWork = workInScope(model, scope);
  return [...model.loneCommands.filter(({ ran }) => ran !== 'ruled-out'), ...subagents]
    .filter(({ session, entry }) => isAtWork(placesIn(model, session, entry), entry.frame, endOfEntry(entry)))
    .map(
      ({ entry }) =>
        `the ${entry.kind === 'subagent' ? 'subagent' : 'command'} in frame ${entry.frame} may ${verb} any file`,
    );
}

/** A server's resource may be a file, also within a prompt. Its address may be on another machine, so this proves no read. */
function resourcesRead({ exchanges, sessions }: RunModel, scope: FileExpectation, matches: PathTest): string[] {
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
      paths.some((path) => matches(path, session.cwd));
    return sessions.some(isMeant) ? `the resource in frame ${frame} may be such a file` : [];
  });
}

/** A scheme of the server's own may stand before a file's path, as in `workspace://src/a.js`. */
function pathsOfResource(uri: string): string[] {
  const address = uri.replace(/[?#].*/s, '');
  if (/^file:/i.test(address)) return [address, address.replace(/^file:\/\/(?!\/|localhost\/)/i, '')];
  const path = address.replace(/^[\w+.-]+:(\/\/)?/, '');
  return /^https?:/i.test(address) || !/\.\w+$/.test(path) ? [] : [path, path.replace(/^[^/]*\//, '')];
}
