import { posix } from 'node:path';
import picomatch from 'picomatch';
import { asObject } from '../../model/json.js';
import { commandOf, filesOf, terminalsOf } from '../../model/reported-actions.js';
import type { RunModel } from '../../model/run.js';
import type { Entry, Session, ToolCallEntry } from '../../model/session.js';
import { excerpt } from '../../model/text.js';
import type { Evidence, NamePattern, Scope } from '../call-filter.js';
import { findAgentGaps } from '../gaps.js';
import { Fit } from '../match.js';
import { nameMatcher } from '../value-matchers.js';
import { liveEntries, placesIn } from './entries.js';
import type { FileExpectation, TerminalExpectation } from './expectation.js';
import { type Candidate, type Judgement, judgeCount, type Subject } from './judge.js';
import { boundsOf } from './validate.js';

/** Something that the agent did: seen as its request to the client, or only reported. */
interface Action {
  session: Session;
  entry: Entry;
  onWire: boolean;
  /** A path, or a command line. */
  text: string;
  /** That is only a title, and the report does not say what it acted on. */
  isVague?: boolean;
  content?: string | null | undefined;
  exitCode?: number | null;
}

export function judgeFiles(subject: Subject, expectation: FileExpectation): Judgement {
  const [action, path] =
    'fileRead' in expectation
      ? (['read', expectation.fileRead] as const)
      : (['write', expectation.fileWritten] as const);
  const actions = liveEntries(subject.model).flatMap(([session, entry]): Action[] => {
    if (entry.kind === 'file' && entry.action === action && entry.status !== 'error')
      return [{ session, entry, onWire: true, text: entry.path, content: entry.content }];
    if (entry.kind !== 'tool-call' || !hasRun(subject.model, entry)) return [];
    const files = filesOf(entry, action);
    if (files?.length === 0)
      return isOfServer(subject.model, entry)
        ? []
        : [{ session, entry, onWire: false, text: entry.title ?? '', isVague: true }];
    return files?.map(({ path: text, content }) => ({ session, entry, onWire: false, text, content })) ?? [];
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
  const { model } = subject;
  const { terminal, exitCode, output } = expectation;
  const entries = liveEntries(model);
  const terminals = new Set<unknown>(
    entries.map(([, entry]) => entry.kind === 'terminal' && entry.command !== '' && entry.terminalId),
  );
  const titlesAreCommands = model.agents.every(({ traits }) => traits.titleOmits);
  const actions = entries.flatMap(([session, entry]): Action[] => {
    if (entry.kind === 'terminal' && !entry.error) {
      const { by, command: text, truncated, signal } = entry;
      const content = truncated || (entry.exitCode ?? signal) === null ? undefined : entry.output;
      return [
        { session, entry, onWire: by === 'client', text, content, exitCode: entry.exitCode, isVague: text === '' },
      ];
    }
    if (entry.kind !== 'tool-call' || entry.toolKind !== 'execute' || !hasRun(model, entry) || isOfServer(model, entry))
      return [];
    if (terminalsOf(entry).some((id) => terminals.has(id))) return [];
    const command = commandOf(entry);
    return [
      {
        session,
        entry,
        onWire: false,
        text: command ?? entry.title ?? '',
        isVague: command === undefined && !titlesAreCommands,
      },
    ];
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
      else fit.doubt('not all of its output was recorded', output);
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
    const compared = new Fit(true);
    kind.compare(compared, action);
    const isOpen = action.isVague && compared.differences.length > 0;
    const fit = isOpen ? new Fit(false).doubt('its report does not say what it acted on') : compared;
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

function hasRun({ calls }: RunModel, entry: ToolCallEntry): boolean {
  return entry.status === 'completed' || calls[(entry.call ?? 0) - 1]?.call.status !== 'denied';
}

/** What a server's tool does is judged by its call. */
function isOfServer({ calls }: RunModel, entry: ToolCallEntry): boolean {
  return Boolean(calls[(entry.call ?? 0) - 1]?.call.server);
}

const slashed = (path: string): string => (/^[A-Za-z]:\\|^\\\\/.test(path) ? path.replaceAll('\\', '/') : path);
const isAbsolute = (path: string): boolean => /^(\/|[A-Za-z]:[\\/])/.test(path);

/** A glob that starts with `**` also reaches outside the folder. */
function matchesPath(file: string, folder: string, pattern: string): boolean {
  const own = isAbsolute(pattern) || pattern.startsWith('**') ? file : posix.relative(folder, file);
  const wanted = posix.normalize(pattern);
  // picomatch would read the folder `(admin)` as a group.
  const glob = wanted.replace(/(?<![?*+@!\\])\(([^()]*)\)/g, '\\($1\\)');
  return own === wanted || picomatch.isMatch(own, glob, { dot: true });
}
