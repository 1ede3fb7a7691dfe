import { outputFrom, runsInBackground } from '../../model/agents/generic.js';
import { type ReportedCommand, type ReportedOutput, textOfCommand } from '../../model/agents/profile.js';
import { asValues } from '../../model/arguments/values.js';
import { runExactly } from '../../model/join/command-lines.js';
import type { RunModel } from '../../model/run.js';
import type { Entry, Session, TerminalEntry } from '../../model/session.js';
import { asObject, asObjects, asString } from '../../text/json.js';
import { append } from '../../text/lists.js';
import type { Evidence } from '../call-filter.js';
import { liveEntries } from '../call-turns.js';
import { COMMAND_VARIABLE } from '../shell/programs.js';
import { holdsLine } from '../shell/read-line.js';
import { type BuiltInCall, builtInCalls, doubtOfCall } from './actions.js';

const INPUT_KEY = /^(stdin|input|code|text)$/i;

/** A shell line that an agent ran, or may have run. */
export interface RecordedLine {
  session: Session;
  entry: Entry;
  onWire: boolean;
  /** The editor and the report may each spell it their own way. */
  spellings: ReportedCommand[];
  exitCode?: number;
  /** The line was stopped, or was not seen to end. */
  mayBeUnfinished?: boolean;
  output?: ReportedOutput;
  /** The assignments that the line was given apart from its text, and the texts that may be its input. */
  variables?: [name: string, value: string][];
  inputs?: string[];
  /** Why the line may not have run. */
  doubt: string | undefined;
}

/**
 * The lines of the editor's terminals, of the reports of calls, and those that belong to neither. Each is listed once.
 */
export function shellLinesOf(model: RunModel, evidence: Evidence): RecordedLine[] {
  const calls = builtInCalls(model);
  const owners = new Map(
    calls.flatMap((call) => call.unsent.requests.map((entry): [Entry, BuiltInCall] => [entry, call])),
  );
  const kills = new Map<unknown, number[]>();
  for (const { method, params, frame } of model.exchanges)
    if (method === 'terminal/kill') append(kills, params.terminalId, frame);
  const environments = new Map(
    model.exchanges
      .filter(({ method }) => method === 'terminal/create')
      .map(({ frame, params }) => [frame, params.env]),
  );
  const byEditor = liveEntries(model).flatMap(([session, entry]): RecordedLine[] => {
    if (entry.kind !== 'terminal' || entry.by !== 'client' || entry.error || evidence === 'reported') return [];
    const command = ofTerminal(session, entry, entry.terminalId === null ? 'the client has not answered' : undefined);
    command.variables = variablesIn(environments.get(entry.frame));
    // A killed command may exit with any code, as 1 on Windows.
    const isInTime = (frame: number): boolean => entry.frame < frame && frame < (entry.endFrame ?? Infinity);
    command.mayBeUnfinished ||= kills.get(entry.terminalId)?.some(isInTime);
    const owner = owners.get(entry);
    const reported = evidence === 'any' && !owner?.open ? owner?.unsent.claims : undefined;
    if (reported?.command?.source !== 'typed' || !entry.command.includes(String(reported.command.line)))
      return [command];
    const spellings = [reported.command, ...command.spellings];
    return [{ ...command, spellings, exitCode: command.exitCode ?? owner?.call.exitCode ?? undefined }];
  });
  const claimants = new Map<Entry, BuiltInCall[]>();
  for (const call of calls)
    for (const entry of new Set([...call.unsent.requests, ...call.unsent.strayRequests]))
      append(claimants, entry, call);
  const isOwn = (entry: Entry): boolean => claimants.get(entry)?.length === 1;
  const reported = calls.flatMap((call) => [...unlessOnWire(call, evidence, isOwn), ...replacedLinesOf(call)]);
  const lone = model.loneCommands.flatMap(({ session, entry, ran }): RecordedLine[] => {
    if (ran === 'ruled-out' || (entry.kind === 'terminal' && entry.by === 'client')) return [];
    const doubt = ran === 'possible' ? 'nothing shows that it ran' : undefined;
    if (entry.kind === 'terminal') return [ofTerminal(session, entry, doubt)];
    const spellings = [{ line: entry.command ?? '', source: 'typed' } as const];
    return [{ session, entry, onWire: false, spellings, doubt }];
  });
  return [...byEditor, ...[...byEditor, ...reported].flatMap(linesInVariablesOf), ...reported, ...lone];
}

function variablesIn(environment: unknown): [name: string, value: string][] {
  const pairs = Array.isArray(environment)
    ? asObjects(environment).map(({ name, value }) => [name, value])
    : Object.entries(asObject(environment));
  return pairs.filter((pair): pair is [string, string] => pair.every((one) => typeof one === 'string'));
}

/** A line may be given a variable such as `PAGER` apart from its text. */
function linesInVariablesOf({ session, entry, onWire, variables = [] }: RecordedLine): RecordedLine[] {
  const doubt = 'it is the value of a variable that another program may run';
  return variables
    .filter(([name, value]) => value !== '' && COMMAND_VARIABLE.test(`${name}=`))
    .map(([, line]) => ({ session, entry, onWire, spellings: [{ line, source: 'typed' }], doubt }));
}

/** A reported line that the editor ran is counted there. If the editor ran another, the reported one may have run too. */
function unlessOnWire(call: BuiltInCall, evidence: Evidence, isOwn: (entry: Entry) => boolean): RecordedLine[] {
  const { requests, strayRequests, claims } = call.unsent;
  const linesOf = (all: Entry[]): string[] =>
    all.flatMap((one) => (one.kind === 'terminal' && !one.error ? one.command : []));
  const ran = linesOf([...requests, ...strayRequests]);
  if (evidence === 'reported' || ran.length === 0) return ofCall(call);
  const line = claims.command?.source === 'typed' ? textOfCommand(claims.command) : undefined;
  if (line === undefined ? linesOf(requests).length > 0 : runExactly(ran, line)) return [];
  // What the editor's line has too must not count twice.
  if (line !== undefined && linesOf(requests).some((own) => own.includes(line))) return [];
  const wrapsLine = (one: Entry): boolean =>
    one.kind === 'terminal' && !one.error && holdsLine(one.argv ?? one.command, claims.command?.line ?? '');
  if (line !== undefined && [...requests, ...strayRequests.filter(isOwn)].some(wrapsLine)) return [];
  return ofCall(call).map((one) => ({ ...one, doubt: 'the editor ran another line, which may stand for it' }));
}

function replacedLinesOf({ session, report: entry, unsent }: BuiltInCall): RecordedLine[] {
  const doubt = 'its report later gave another command';
  return unsent.claims.replacedCommands.map((line) => ({ session, entry, onWire: false, spellings: [line], doubt }));
}

function ofTerminal(session: Session, entry: TerminalEntry, doubt: string | undefined): RecordedLine {
  const { by, argv, command, cwd, exitCode, signal, output, truncated } = entry;
  // An agent's own terminal has no field to say that it was cut, and may never be sent its output.
  const mayBeCut = (exitCode ?? signal) === null || output === '';
  return {
    session,
    entry,
    onWire: by === 'client',
    spellings: [{ line: argv ?? command, source: command === '' ? 'title' : 'typed', folder: cwd ?? undefined }],
    exitCode: exitCode ?? undefined,
    mayBeUnfinished: exitCode === null || signal !== null,
    output: by === 'agent' ? outputFrom(output, mayBeCut) : { text: output, isWhole: !truncated },
    doubt,
  };
}

function ofCall(evidence: BuiltInCall): RecordedLine[] {
  const { session, report: entry, call, unsent } = evidence;
  const { command, output: reported } = unsent.claims;
  const doubt = doubtOfCall(evidence);
  const terminals = unsent.terminals.map((terminal) => ofTerminal(session, terminal, doubt));
  const [terminal] = terminals;
  if (!command || terminals.length > 1) return terminals;
  const spellings = [command, ...(terminal?.spellings ?? [])];
  const typed = spellings.filter(({ source }) => source === 'typed');
  const exitCode = call.exitCode ?? undefined;
  const output = reported?.isWhole ? reported : (terminal?.output ?? reported);
  const line = { session, entry, onWire: false, spellings: typed.length > 0 ? typed : [command] };
  const input = asValues(entry.rawInput) ?? {};
  const inputs = Object.entries(input).flatMap(([key, value]) => (INPUT_KEY.test(key) && asString(value)) || []);
  const apart = { variables: variablesIn(input.env ?? input.environment), inputs };
  return [{ ...line, ...apart, exitCode, mayBeUnfinished: !hasReachedEnd(evidence, output), output, doubt }];
}

/** An agent may complete a call whose command it has stopped, or has left running. */
function hasReachedEnd({ report: entry, call, unsent }: BuiltInCall, output: ReportedOutput | undefined): boolean {
  const { claims, terminals } = unsent;
  if (claims.wasKilled || terminals.some(({ signal }) => signal)) return false;
  if (call.exitCode !== null) return true;
  if (entry.status !== 'completed' || runsInBackground({ entry })) return false;
  // A command that the agent moved to the background has no output in its report.
  return !claims.mayCompleteFailure || Boolean(output?.text);
}
