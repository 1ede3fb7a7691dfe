import { runsInBackground } from '../../model/agents/generic.js';
import { lineOfCommand } from '../../model/agents/profile.js';
import { runExactly } from '../../model/join/command-lines.js';
import type { CallEvidence } from '../../model/run.js';
import type { Entry, FileEntry } from '../../model/session.js';
import { excerpt } from '../../text/text.js';
import { type ReadCommand, readLine } from '../shell/read-line.js';
import { baseName } from '../shell/words.js';
import { didNothing, textsThatMayRun } from '../unseen-work.js';
import { DETACHING_PROGRAM, SIGN_OF_DETACHING } from './programs.js';

// Work that may touch files which no report names, and how long it lasts.

/** Says what a call did that may read or write any file. Undefined for a call that cannot. */
export function unseenAccessOf(evidence: CallEvidence, verb: FileEntry['action']): string | undefined {
  const { unsent } = evidence;
  if (!unsent) return verb === 'write' && isMarkedReadOnly(evidence) ? undefined : "ran a server's tool";
  const { role, command, kind } = unsent.claims;
  if (didNothing(unsent)) return undefined;
  if (command?.source === 'typed') return `ran the command ${excerpt(lineOfCommand(command), 80)}`;
  if (role === 'shell' || unsent.terminals.length > 0) return 'ran a command';
  if (role !== undefined && textsThatMayRun(evidence).some((text) => /\s/.test(String(text))))
    return 'was given a command';
  if (role === 'delegate' || (role === 'search' && unsent.claims.mayDelegate)) return 'ran a subagent';
  if (role === 'search' && verb === 'read') return 'ran a search';
  if (role === 'write' && verb === 'read' && ['read', 'search', 'fetch'].includes(kind))
    return `ran a ${kind} that shows a diff`;
  return role === undefined ? 'ran a tool that we do not know' : undefined;
}

export function isMarkedReadOnly({ wire }: CallEvidence): boolean {
  return wire?.definition?.annotations?.readOnlyHint === true;
}

/** Whether a line may leave a process behind when it ends. */
export function mayDetach(line: string): boolean {
  if (!SIGN_OF_DETACHING.test(line)) return false;
  // The sign may be mere text, as in a message, an address or a here-document.
  const detaches = (command: ReadCommand): boolean =>
    Boolean(command.detaches || command.unreadable) ||
    (!command.isGuess && DETACHING_PROGRAM.test(command.text)) ||
    command.inner.some(detaches);
  return detaches(readLine({ command: line, exitCode: undefined }));
}

/** The operands of each command of a line that starts with one of these programs, also as a subcommand of git. */
export function operandsOf(line: string, programs: string[]): string[][] {
  const within = ({ spellings, inner }: ReadCommand): string[][] => {
    const { programs: [first] = [], args = [] } = spellings ?? {};
    const words = first ? [baseName(first), ...args].map(({ text }) => text) : [];
    const [program = '', ...rest] = words[0] === 'git' ? words.slice(1) : words;
    return programs.includes(program) ? [rest.filter((word) => !word.startsWith('-'))] : inner.flatMap(within);
  };
  return programs.some((name) => line.includes(name)) ? within(readLine({ command: line, exitCode: undefined })) : [];
}

export function typedLineOf({ unsent }: CallEvidence): string {
  return unsent?.claims.command?.source === 'typed' ? lineOfCommand(unsent.claims.command) : '';
}

/** The last frame at which a call may have been at work. */
export function endOfCall(evidence: CallEvidence): number {
  const { unsent, report, reportEnd, wire } = evidence;
  if (unsent && onlyWaits(typedLineOf(evidence), unsent.requests)) return 0;
  const terminals = [...(unsent?.requests ?? []), ...(unsent?.terminals ?? [])].filter(
    ({ kind }) => kind === 'terminal',
  );
  if (terminals.length === 0 && unsent && report && runsInBackground({ entry: report }))
    return Number.POSITIVE_INFINITY;
  return terminals.reduce((end, one) => Math.max(end, endOfEntry(one)), wire?.endFrame ?? reportEnd ?? 0);
}

/** A line such as `sleep 5; exit 1` does nothing, however long it lasts. */
function onlyWaits(line: string, requests: Entry[]): boolean {
  const ran = requests.flatMap((one) => (one.kind === 'terminal' ? one.command : []));
  return line.split(/;|&&/).every((part) => /^(sleep|exit) [\d.]+[smh]?$/.test(part.trim())) && runExactly(ran, line);
}

/** A terminal of the editor's runs until something shows that it has ended. */
export function endOfEntry(entry: Entry): number {
  if (entry.kind !== 'terminal' || entry.error) return entry.frame;
  return entry.endFrame ?? (entry.by === 'client' ? Number.POSITIVE_INFINITY : entry.frame);
}
