import { posix } from 'node:path';
import picomatch from 'picomatch';
import { type Place, placesOf } from '../../model/join/places.js';
import { asArray, asObject, asString } from '../../model/json.js';
import type { CallEvidence, RunModel } from '../../model/run.js';
import type { Entry, Session, ToolCallEntry } from '../../model/session.js';
import { excerpt } from '../../model/text.js';
import type { Evidence, NamePattern, Scope } from '../call-filter.js';
import { findAgentGaps } from '../gaps.js';
import { Fit, matchCall } from '../match.js';
import { nameMatcher } from '../value-matchers.js';
import type { FileExpectation, PermissionExpectation, TerminalExpectation } from './expectation.js';
import { type Candidate, type Judgement, judgeCount, type Subject } from './judge.js';
import { boundsOf } from './validate.js';

/** Something that the agent did: seen as its request to the client, or only reported. */
interface Action {
  session: Session;
  entry: Entry;
  onWire: boolean;
  /** A path, or a command line. */
  text: string;
  content?: string | null | undefined;
  exitCode?: number | null;
}

export function judgePermissions({ model, backlogs }: Subject, expectation: PermissionExpectation): Judgement {
  const { permission, tool, server, title } = expectation;
  const callOf = new Map(
    model.calls.flatMap((call) => call.permissions.map((entry): [Entry, CallEvidence] => [entry, call])),
  );
  const gaps = [...backlogs, ...findAgentGaps(model, expectation)];
  const candidates = liveEntries(model).flatMap(([session, entry]): Candidate[] => {
    if (entry.kind !== 'permission') return [];
    const call = callOf.get(entry);
    const fit = call ? matchCall(call, { tool, server }) : new Fit(false).doubt('it names no tool call', tool, server);
    fit.place(expectation, placesIn(model, session, entry)).compare('title', title, entry.title);
    const isLost = entry.outcome === 'pending' && !isComplete(model, session);
    if (permission !== 'any' && (isLost || (entry.outcome === 'unknown' && permission !== 'unknown')))
      fit.doubt('its answer is not known');
    else if (permission !== 'any') fit.compare('permission', permission, entry.outcome);
    const details = (): string => `"${excerpt(entry.title ?? '')}", ${entry.outcome}`;
    return [{ fit, label: `the request in frame ${entry.frame}`, details, frame: entry.frame }];
  });
  const detail = [
    tool !== undefined && `for ${excerpt(String(tool))}`,
    permission !== 'any' && `that is ${permission}`,
  ];
  return judgeCount(candidates, {
    noun: 'permission request',
    detail: detail.filter(Boolean).join(' '),
    bounds: boundsOf(expectation),
    gaps,
  });
}

export function judgeFiles(subject: Subject, expectation: FileExpectation): Judgement {
  const [action, path] =
    'fileRead' in expectation ? ['read', expectation.fileRead] : ['write', expectation.fileWritten];
  const actions = liveEntries(subject.model).flatMap(([session, entry]): Action[] => {
    if (entry.kind === 'file' && entry.action === action && entry.status !== 'error')
      return [{ session, entry, onWire: true, text: entry.path, content: entry.content }];
    const paths = entry.kind === 'tool-call' && hasRun(subject.model, entry) ? pathsOf(entry, action) : [];
    return paths.map(([text, content]) => ({ session, entry, onWire: false, text, content }));
  });
  const capability = action === 'read' ? 'readTextFile' : 'writeTextFile';
  return judgeActions(subject, expectation, actions, {
    noun: action,
    of: path,
    isOffered: (offered) => asObject(offered.fs)[capability] === true,
    compare(fit, { session, entry, text, content }) {
      const resolve = (name: string): string =>
        posix.normalize(isAbsolute(name) ? slashed(name) : `${slashed(session.cwd ?? '')}/${slashed(name)}`);
      const [file, folder] = [resolve(text), resolve('.')];
      if (typeof path !== 'string') fit.compare('path', path, text);
      else if (!matchesPath(file, folder, slashed(path)))
        fit.differences.push({ path: 'path', expected: path, received: text });
      if (entry.kind === 'file' && entry.status === 'pending') fit.doubt('the client has not answered');
      if (content === undefined) fit.doubt('its content was not reported', expectation.content);
      else fit.compare('content', expectation.content, content);
    },
  });
}

export function judgeTerminals(subject: Subject, expectation: TerminalExpectation): Judgement {
  const { terminal, exitCode, output } = expectation;
  const actions = liveEntries(subject.model).flatMap(([session, entry]): Action[] => {
    if (entry.kind === 'terminal' && !entry.error)
      return [
        {
          session,
          entry,
          onWire: entry.by === 'client',
          text: entry.command,
          content: entry.output,
          exitCode: entry.exitCode,
        },
      ];
    const command = entry.kind === 'tool-call' && hasRun(subject.model, entry) ? commandOf(entry) : undefined;
    return command === undefined ? [] : [{ session, entry, onWire: false, text: command }];
  });
  return judgeActions(subject, expectation, actions, {
    noun: 'run',
    of: terminal,
    isOffered: (offered) => offered.terminal === true,
    compare(fit, action) {
      fit.compare('terminal', nameMatcher(terminal), action.text);
      if (typeof action.exitCode === 'number') fit.compare('exitCode', exitCode, action.exitCode);
      else fit.doubt('its exit code was not recorded', exitCode);
      if (action.content) fit.compare('output', output, action.content);
      else fit.doubt('no output of it was recorded', output);
    },
  });
}

interface ActionKind {
  noun: string;
  of: NamePattern;
  isOffered(clientCapabilities: Record<string, unknown>): boolean;
  compare(fit: Fit, action: Action): void;
}

function judgeActions(
  { model, backlogs }: Subject,
  expectation: Scope & Parameters<typeof boundsOf>[0] & { evidence?: Evidence },
  actions: Action[],
  kind: ActionKind,
): Judgement {
  const { evidence = 'wire' } = expectation;
  const keyOf = ({ session, entry, text }: Action): string => `${session.frame} ${entry.turn} ${text}`;
  const requested = new Set(actions.filter(({ onWire }) => onWire).map(keyOf));
  const meant = actions.filter((action) =>
    evidence === 'reported' ? !action.onWire : action.onWire || !requested.has(keyOf(action)),
  );
  const candidates = meant.map((action): Candidate => {
    const { session, entry, onWire, text } = action;
    const fit = new Fit(true);
    kind.compare(fit, action);
    fit.place(expectation, placesIn(model, session, entry));
    if (!onWire && evidence === 'wire') fit.doubt('only the agent reported it (--evidence any takes its word)');
    if (entry.kind === 'tool-call' && entry.status !== 'completed') fit.doubt('it was not reported as completed');
    return { fit, label: `the ${kind.noun} in frame ${entry.frame}`, details: () => excerpt(text), frame: entry.frame };
  });
  const gaps = [...backlogs, ...findAgentGaps(model, expectation)];
  if (evidence === 'wire' && model.agents.some(({ clientCapabilities }) => !kind.isOffered(clientCapabilities)))
    gaps.push('the client does not do this for the agent, so no tap could see it (--evidence any takes its word)');
  return judgeCount(candidates, {
    noun: kind.noun,
    detail: `of ${excerpt(String(kind.of))}`,
    bounds: boundsOf(expectation),
    gaps,
  });
}

function liveEntries({ sessions }: RunModel): [Session, Entry][] {
  return sessions.flatMap((session) =>
    session.entries.flatMap((entry): [Session, Entry][] => (entry.replayed ? [] : [[session, entry]])),
  );
}

function placesIn({ sessions }: RunModel, session: Session, { turn, frame }: Entry): Place[] {
  const parentOf = ({ parent, connection }: Session): Session | undefined =>
    parent === null
      ? undefined
      : sessions.findLast((one) => one.id === parent && (one.connection === connection || one.frame < frame));
  return placesOf(session, turn, frame, parentOf);
}

function isComplete({ connections }: RunModel, session: Session): boolean {
  return connections.every(({ id, complete }) => complete || id !== session.connection);
}

/** A call of a server's tool is judged as a call, and one that was denied did nothing. */
function hasRun({ calls }: RunModel, entry: ToolCallEntry): boolean {
  const call = calls[(entry.call ?? 0) - 1]?.call;
  return call?.status !== 'denied' && !(entry.toolKind === 'execute' && call?.server);
}

/** The files that a reported call names, each with its new content if that is known. */
function pathsOf(
  { toolKind, locations, content, rawInput }: ToolCallEntry,
  action: string,
): [string, string | undefined][] {
  const diffs = action === 'write' ? content.map(asObject).filter(({ type }) => type === 'diff') : [];
  const isSuch = action === 'read' ? toolKind === 'read' : ['edit', 'delete', 'move'].includes(toolKind);
  const input = asObject(rawInput);
  const named = isSuch ? [...locations, { path: input.path ?? input.file_path ?? input.filePath }] : [];
  const paths = new Map<string, string | undefined>();
  for (const item of [...named, ...diffs.flatMap((diff) => [diff, ...asArray(diff.changes)])].map(asObject)) {
    const path = asString(item.path);
    if (path !== undefined) paths.set(path, item.oldText ? undefined : asString(item.newText));
  }
  return [...paths];
}

function commandOf({ toolKind, rawInput, title, content }: ToolCallEntry): string | undefined {
  if (toolKind !== 'execute') return undefined;
  const { command = asObject(rawInput).cmd } = asObject(rawInput);
  const given = Array.isArray(command) ? command.join(' ') : asString(command);
  // One that shows a terminal has an entry of its own.
  return content.some((item) => asObject(item).type === 'terminal') && given === undefined
    ? undefined
    : (given ?? title ?? '');
}

const slashed = (path: string): string => (/^[A-Za-z]:\\|^\\\\/.test(path) ? path.replaceAll('\\', '/') : path);
const isAbsolute = (path: string): boolean => /^(\/|[A-Za-z]:[\\/])/.test(path);

/** A glob that starts with `**` also reaches outside the folder. */
function matchesPath(file: string, folder: string, pattern: string): boolean {
  const own = isAbsolute(pattern) || pattern.startsWith('**') ? file : posix.relative(folder, file);
  const wanted = posix.normalize(pattern);
  return own === wanted || picomatch.isMatch(own, wanted, { dot: true });
}
