import type { ReportedCommand, ReportedOutput } from '../../model/agents/profile.js';
import { MASK } from '../../model/frame.js';
import { asObject } from '../../model/json.js';
import type { RunModel } from '../../model/run.js';
import type { Entry, Session, TerminalEntry } from '../../model/session.js';
import { mentions } from '../../model/words.js';
import type { Evidence } from '../call-filter.js';
import { Fit, isCertain, isPossible } from '../match.js';
import { type CommandPattern, type FoundCommand, findCommands } from '../shell/find-commands.js';
import { describeName, describePattern, nameTest } from '../value-matchers.js';
import { type Action, type BlindSpot, type BuiltInCall, builtInCalls, doubtOfCall, judgeActions } from './actions.js';
import { liveEntries } from './entries.js';
import type { TerminalExpectation } from './expectation.js';
import type { Judgement, Subject } from './judge.js';

/** A shell line that an agent ran, or may have run. */
interface Command {
  session: Session;
  entry: Entry;
  onWire: boolean;
  /** The editor and the report may each spell it their own way. */
  spellings: ReportedCommand[];
  exitCode: number | undefined;
  output: ReportedOutput | undefined;
  /** Why it may not have run. */
  doubt: string | undefined;
}

const MAX_TEXTS_SEARCHED = 16;

export function judgeCommands(subject: Subject, expectation: TerminalExpectation): Judgement {
  const { terminal, exitCode, output, evidence = 'wire' } = expectation;
  const pattern = { test: nameTest(terminal), ...(typeof terminal === 'string' && { glob: terminal }) };
  const conditions = [
    `matching ${describeName(terminal)}`,
    exitCode !== undefined && `with exit code ${exitCode}`,
    output !== undefined && `with output ${describePattern(output)}`,
  ];
  const judgement = judgeActions(subject, expectation, {
    noun: 'command',
    detail: conditions.filter(Boolean).join(' '),
    isOffered: (offered) => offered.terminal === true,
    actions: commandsOf(subject.model, evidence).map((command) => compare(command, pattern, expectation)),
    blindSpots: builtInCalls(subject.model).flatMap((call) => blindSpotOf(call, pattern) ?? []),
  });
  return { ...judgement, remark: 'This sees what the agent typed, and not the inside of a script.' };
}

function commandsOf(model: RunModel, evidence: Evidence): Command[] {
  const calls = builtInCalls(model);
  const owners = new Map(
    calls.flatMap((call) => call.unsent.requests.map((entry): [Entry, BuiltInCall] => [entry, call])),
  );
  const byEditor = liveEntries(model).flatMap(([session, entry]): Command[] => {
    if (entry.kind !== 'terminal' || entry.by !== 'client' || entry.error || evidence === 'reported') return [];
    const command = ofTerminal(session, entry, entry.terminalId === null ? 'the client has not answered' : undefined);
    const reported = evidence === 'any' ? owners.get(entry)?.unsent.claims : undefined;
    if (reported?.command?.source !== 'typed' || !entry.command.includes(String(reported.command.line)))
      return [command];
    return [
      {
        ...command,
        spellings: [reported.command, ...command.spellings],
        exitCode: command.exitCode ?? reported.exitCode,
      },
    ];
  });
  const isOnWire = ({ unsent }: BuiltInCall): boolean =>
    unsent.requests.some((one) => one.kind === 'terminal' && !one.error);
  const reported = calls.filter((call) => evidence === 'reported' || !isOnWire(call)).flatMap(ofCall);
  const lone = model.loneCommands.flatMap(({ session, entry, ran }): Command[] => {
    if (ran === 'ruled-out' || (entry.kind === 'terminal' && entry.by === 'client')) return [];
    const doubt = ran === 'possible' ? 'nothing shows that it ran' : undefined;
    if (entry.kind === 'terminal') return [ofTerminal(session, entry, doubt)];
    const spellings = [{ line: entry.command ?? '', source: 'typed' } as const];
    return [{ session, entry, onWire: false, spellings, exitCode: undefined, output: undefined, doubt }];
  });
  return [...byEditor, ...reported, ...lone];
}

function ofTerminal(session: Session, entry: TerminalEntry, doubt: string | undefined): Command {
  const { by, argv, command, exitCode, signal, output, truncated } = entry;
  // An empty output may be one that was never fetched.
  const isWhole = !truncated && (exitCode ?? signal) !== null && output !== '';
  return {
    session,
    entry,
    onWire: by === 'client',
    spellings: [{ line: argv ?? command, source: command === '' ? 'title' : 'typed' }],
    exitCode: exitCode ?? undefined,
    output: { text: output, isWhole },
    doubt,
  };
}

function ofCall(evidence: BuiltInCall): Command[] {
  const { session, report: entry, call, unsent } = evidence;
  const { command, output } = unsent.claims;
  const doubt = doubtOfCall(evidence);
  const terminals = unsent.terminals.map((terminal) => ofTerminal(session, terminal, doubt));
  const [terminal] = terminals;
  if (!command || terminals.length > 1) return terminals;
  const spellings = [command, ...(terminal?.spellings ?? [])];
  const typed = spellings.filter(({ source }) => source === 'typed');
  return [
    {
      session,
      entry,
      onWire: false,
      spellings: typed.length > 0 ? typed : [command],
      exitCode: call.exitCode ?? undefined,
      output: output?.isWhole ? output : (terminal?.output ?? output),
      doubt,
    },
  ];
}

function compare(command: Command, pattern: CommandPattern, expectation: TerminalExpectation): Action {
  const { session, entry, onWire, spellings, exitCode } = command;
  const title = (entry.kind === 'tool-call' && entry.title) || '';
  const unnamed = { text: '', doubt: 'its report does not give the command', exitCode: undefined, failed: false };
  const foundIn = ({ line, source }: ReportedCommand): FoundCommand[] => {
    if (source === 'guess')
      return [line].flat().some((one) => mayMatch(one, title, pattern, expectation)) ? [unnamed] : [];
    const found = findCommands({ command: withUnknownSecrets(line), exitCode }, pattern);
    return source === 'title' && found.every(({ doubt }) => doubt) ? [unnamed] : found;
  };
  const fits = spellings.flatMap(foundIn).map((one) => compareFound(command, one, expectation));
  const [first] = spellings;
  const text = first?.source === 'guess' ? title : [first?.line].flat().join(' ');
  const fit = fits.find(isCertain) ?? fits.find(isPossible) ?? fits[0] ?? new Fit(false);
  if (fits.length === 0)
    fit.differences.push({
      path: 'terminal',
      expected: undefined,
      received: text,
      wanted: describeName(expectation.terminal),
    });
  return { session, entry, onWire, fit, text };
}

/** Whether a program with unknown arguments may match. A RegExp must name it, or match it with the report's title. */
function mayMatch(program: string, title: string, pattern: CommandPattern, { terminal }: TerminalExpectation): boolean {
  if (pattern.glob !== undefined) return findCommands({ command: `${program} "$@"`, exitCode: 0 }, pattern).length > 0;
  return mentions(describeName(terminal).replaceAll(/\\./g, ' '), program) || pattern.test(`${program} ${title}`);
}

/** A masked value is one that we do not know, as a variable's is. */
function withUnknownSecrets(line: string | string[]): string | string[] {
  return typeof line === 'string' ? line.replaceAll(MASK, () => '$MASKED') : line;
}

function compareFound({ doubt, output }: Command, found: FoundCommand, wanted: TerminalExpectation): Fit {
  const fit = new Fit(true);
  for (const reason of [doubt, found.doubt]) if (reason !== undefined) fit.doubt(reason);
  if (found.exitCode !== undefined) fit.compare('exitCode', wanted.exitCode, found.exitCode);
  else if (found.failed && wanted.exitCode === 0) fit.compare('exitCode', 0, 'not 0');
  else fit.doubt('its exit code is not known', wanted.exitCode);

  // What a part of the output includes, the whole includes too.
  const isInPart =
    output && asObject(wanted.output).$include && isCertain(new Fit(true).compare('', wanted.output, output.text));
  if (output?.isWhole || isInPart) return fit.compare('output', wanted.output, output.text);
  return fit.doubt('not all of its output was recorded', wanted.output);
}

function blindSpotOf(evidence: BuiltInCall, pattern: CommandPattern): BlindSpot | undefined {
  const { claims, profile } = evidence.unsent;
  if (claims.isMcp) return undefined;
  if (claims.role === 'delegate' ? !profile.reportsSubagentCalls : claims.mayDelegate)
    return { evidence, reason: 'may have had a subagent run commands that were not reported' };
  if (claims.role !== undefined) return undefined;
  const texts = [evidence.report.title, ...Object.values(asObject(evidence.report.rawInput))].slice(
    0,
    MAX_TEXTS_SEARCHED,
  );
  const holdsCommand = (text: unknown): boolean =>
    [text].flat().every((word) => typeof word === 'string') &&
    findCommands({ command: text as string | string[], exitCode: 0 }, pattern).some(({ text: own }) =>
      pattern.test(own),
    );
  return texts.some(holdsCommand)
    ? { evidence, reason: 'is a tool that we do not know, and was given such a command' }
    : undefined;
}
