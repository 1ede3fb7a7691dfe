import { stripVTControlCharacters } from 'node:util';
import { folderIn } from '../../model/agents/generic.js';
import { type ReportedCommand, textOfCommand } from '../../model/agents/profile.js';
import { hasMask, replaceMasks } from '../../model/masks.js';
import { resolvePath } from '../../model/paths.js';
import type { CallEvidence, RunModel } from '../../model/run.js';
import type { Session } from '../../model/session.js';
import { asObject } from '../../text/json.js';
import { excerpt, shellWord } from '../../text/text.js';
import { Fit, isCertain, isPossible } from '../fit.js';
import { silentSubagents } from '../gaps-in-calls.js';
import { type CommandPattern, type FoundCommand, findCommands, type Whereabouts } from '../shell/find-commands.js';
import { type Folders, foldersAfter } from '../shell/folders.js';
import { ANY_TEXT } from '../shell/words.js';
import { literalsOf, reveal } from '../unmasking.js';
import { didNothing, hidesSubagent, mayBeShell, textsThatMayRun } from '../unseen-work.js';
import {
  describeExitCode,
  describeName,
  describePattern,
  type NamePattern,
  nameTest,
  regExpOf,
} from '../value-matchers.js';
import { type Action, type BlindSpot, judgeActions } from './actions.js';
import { boundsOf, type ExpectationOf } from './expectation.js';
import type { Judgement, Subject } from './judge.js';
import { type RecordedLine, shellLinesOf } from './shell-lines.js';
import { refuseMisreadGlob } from './slips.js';

const ASSIGNMENT = /(?<!\\)(\w+)=([\w.-]*)/g;

const UNNAMED: FoundCommand = {
  text: '',
  doubt: 'its report does not give the command',
  exitCode: undefined,
  failed: false,
  mayRepeat: true,
};

export function judgeCommands(subject: Subject, expectation: ExpectationOf<'terminal'>): Judgement {
  const { terminal, exitCode, output, evidence = 'wire' } = expectation;
  const pattern = commandPattern(terminal);
  const commands = shellLinesOf(subject.model, evidence);
  const actions = withFolders(commands).flatMap(([command, folders]) =>
    compare(command, folders, pattern, expectation, subject.masks),
  );
  if (typeof terminal === 'string' && boundsOf(expectation).min === 0)
    refuseMisreadGlob('command', terminal, (one) => isTypedIn(commands, commandPattern(one)));
  const detail = [
    `matching ${describeName(terminal)}`,
    exitCode !== undefined && `with ${describeExitCode(exitCode)}`,
    output !== undefined && `with output ${describePattern(output)}`,
  ];
  const judgement = judgeActions(subject, expectation, {
    noun: 'command',
    detail,
    isOffered: (offered) => offered.terminal === true,
    actions,
    blindSpots: subject.model.calls.flatMap((call) => blindSpotOf(call, pattern) ?? []),
    otherGaps: silentSubagents(subject.model, expectation),
    undone: undoneCommands(subject.model, pattern),
  });
  // Only a pass shows its remark.
  const holdsByAbsence = judgement.outcome === 'pass' && judgement.matches.length === 0;
  const longer = holdsByAbsence ? remarkOnLonger(commands, terminal) : '';
  return { ...judgement, remark: `This sees what the agent typed, and not the inside of a script.${longer}` };
}

/** A ban of `git push` is easily taken to cover `git push origin main`. */
function remarkOnLonger(commands: RecordedLine[], terminal: NamePattern): string {
  if (typeof terminal !== 'string' || terminal.trimEnd().endsWith('*')) return '';
  if (!isTypedIn(commands, commandPattern(`${terminal} ?*`))) return '';
  return ' Such a command was typed with more arguments; to count that too, end the pattern in " *".';
}

function isTypedIn(commands: RecordedLine[], pattern: CommandPattern): boolean {
  const typed = commands.flatMap(({ spellings }) => spellings.filter(({ source }) => source === 'typed'));
  return typed.some(({ line }) => findCommands({ command: line, exitCode: 0 }, pattern).some(({ doubt }) => !doubt));
}

/** A glob that ends in ` *` also takes the command with no arguments. The line break that ends a YAML block is dropped. */
function commandPattern(terminal: NamePattern): CommandPattern {
  if (typeof terminal !== 'string') return { test: nameTest(terminal), source: regExpOf(terminal) };
  // A glob that was pasted from a page may have no-break spaces.
  const glob = terminal.replace(/[\p{Zs}\t]+/gu, ' ').trim();
  const tests = [glob, glob.replace(/ \*+$/, ''), terminal.trim()].map(nameTest);
  return { test: (text) => tests.some((test) => test(text)), source: glob };
}

/** Each line with the folders in which it may have run. An agent's own shell may stay where an earlier line left it. */
function withFolders(commands: RecordedLine[]): [RecordedLine, Folders][] {
  const entered = new Map<Session, Folders>();
  return commands
    .toSorted((one, other) => one.entry.frame - other.entry.frame)
    .map((command) => {
      const { session, spellings, onWire } = command;
      // A terminal's spelling comes after the report's, and outranks it.
      const named = spellings.findLast(({ folder }) => folder)?.folder;
      const isFresh = Boolean(named) || onWire;
      const before = (!isFresh && entered.get(session)) || [resolvePath(session.cwd, named ?? '.')];
      const folders = foldersAfter(spellings[0] ? textOfCommand(spellings[0]) : '', before);
      if (!isFresh) entered.set(session, folders.filter(Boolean));
      return [command, folders];
    });
}

/** One action for each command that may match, or else one for the line. */
function compare(
  command: RecordedLine,
  folders: Folders,
  pattern: CommandPattern,
  expectation: ExpectationOf<'terminal'>,
  masks: Subject['masks'],
): Action[] {
  const { session, entry, onWire, spellings, exitCode, mayBeUnfinished, output } = command;
  const title = (entry.kind === 'tool-call' && entry.title) || '';
  const folder = (entry.kind === 'terminal' && entry.cwd) || session.cwd;
  const foundIn = ({ line, source }: ReportedCommand): FoundCommand[] => {
    if (source === 'guess') return [line].flat().some((one) => mayMatch(one, title, pattern)) ? [UNNAMED] : [];
    const isReported = !(entry.kind === 'terminal' && line === entry.argv);
    const printed = output?.isWhole ? output.text : undefined;
    const found = findCommands(
      { command: withSecrets(line, pattern, masks), exitCode, mayBeUnfinished, folder, output: printed, isReported },
      pattern,
      { root: session.cwd, folders },
    );
    return source === 'title' && found.every(({ doubt }) => doubt) ? [UNNAMED] : found;
  };
  const [first] = spellings;
  const line = first && first.source !== 'guess' ? textOfCommand(first) : title;
  const readings = spellings.map((spelling) =>
    foundIn(spelling).map((found): Action => {
      const text = found.text === '' || found.text === line ? line : `${excerpt(found.text, 60)}, in: ${line}`;
      const fit = compareFound(command, found, expectation, masks);
      return { session, entry, onWire, fit, text, mayRepeat: found.mayRepeat };
    }),
  );
  const having = (test: (fit: Fit) => boolean): Action[] | undefined =>
    readings.find((actions) => actions.some(({ fit }) => test(fit)));
  const best = having(isCertain) ?? having(isPossible) ?? having(() => true);
  if (best) return best;
  if (linesWithWhatIsApart(command, pattern).some((one) => matchesPlainly(one, pattern))) {
    const found = { ...UNNAMED, doubt: 'it matches only with a variable or an input that it was given' };
    return [
      { session, entry, onWire, fit: compareFound(command, found, expectation, masks), text: line, mayRepeat: true },
    ];
  }
  const fit = new Fit(false).differ('terminal', line, describeName(expectation.terminal));
  return [{ session, entry, onWire, fit, text: line }];
}

/** The line as a shell would be given it: with each of its inputs, and with each variable that the pattern names. */
function linesWithWhatIsApart(
  { spellings, variables = [], inputs = [] }: RecordedLine,
  { source }: CommandPattern,
): string[] {
  // The value of a terminal's variable is as a rule masked, and may then be the pattern's.
  const named = [...String(source).matchAll(ASSIGNMENT)].flatMap(([, wanted, own = '']) =>
    variables.flatMap(([name, value]) => (name === wanted ? `${name}=${shellWord(hasMask(value) ? own : value)}` : [])),
  );
  return spellings.flatMap(({ line }) => {
    const text = typeof line === 'string' ? line.trimEnd() : line.map(shellWord).join(' ');
    return [
      ...inputs.map((input) => `${text} <<< ${shellWord(input)}`),
      ...named.map((assignment) => `${assignment} ${text}`),
    ];
  });
}

/** Whether a line may match by more than what cannot be read in it. */
function matchesPlainly(command: string | string[], pattern: CommandPattern, where?: Whereabouts): boolean {
  return findCommands({ command, exitCode: 0 }, pattern, where).some(
    ({ text, isVague }) => !isVague || pattern.test(text),
  );
}

/** Whether a program with unknown arguments may match. */
function mayMatch(program: string, title: string, pattern: CommandPattern): boolean {
  const line = { command: `${program} "$@"`, exitCode: 0 };
  return findCommands(line, pattern).length > 0 || pattern.test(`${program} ${title}`);
}

/** The calls that would have run such a command, had they not been stopped. */
function undoneCommands(model: RunModel, pattern: CommandPattern): CallEvidence[] {
  return model.calls.filter(({ unsent }) => {
    const command = unsent?.ran === 'ruled-out' ? unsent.claims.command : undefined;
    return command?.source === 'typed' && findCommands({ command: command.line, exitCode: 0 }, pattern).length > 0;
  });
}

/** A masked value that the pattern does not spell out is one that we do not know, as a variable's is. */
function withSecrets(line: string | string[], { source }: CommandPattern, masks: Subject['masks']): string | string[] {
  const spelled = typeof source === 'string' ? source.split('*') : literalsOf(source);
  const mark = (text: string): string =>
    hasMask(text) ? replaceMasks(reveal(text, spelled, masks).text, () => ANY_TEXT) : text;
  if (typeof line === 'string') return mark(line);
  // The pattern has the words of a list with spaces between them.
  const words = spelled.flatMap((part) => [part, ...part.split(/["' ]/)]);
  return line.map((word) => mark(reveal(word, words, masks).text));
}

function compareFound(
  { doubt, output }: RecordedLine,
  found: FoundCommand,
  wanted: ExpectationOf<'terminal'>,
  masks: Subject['masks'],
): Fit {
  const fit = new Fit(true, masks);
  for (const reason of [doubt, found.doubt]) if (reason !== undefined) fit.doubt(reason);
  fit.compareExitCode(wanted.exitCode, found.exitCode, found.failed);

  if (wanted.output === undefined) return fit;
  const holds = (text: string): boolean => isCertain(new Fit(true, masks).compare('', wanted.output, text));
  // What a part of the output includes, the whole includes too.
  const isEnough = output?.isWhole || asObject(wanted.output).$include;
  if (output && isEnough && withEachLineEnd(output.text).some(holds)) return fit;
  if (output && withEachLineEnd(stripVTControlCharacters(output.text)).some(holds))
    return fit.doubt('its output matches only without its colours, or only in part');
  if (output?.isWhole) return fit.compare('output', wanted.output, output.text);
  return fit.doubt('not all of its output was recorded');
}

/** A terminal ends its lines with CR LF, and a screen fills them up with spaces. Some agents drop the last line break. */
function withEachLineEnd(text: string): string[] {
  const lines = text.split('\n');
  const plain = lines.map((line) => line.trimEnd()).join('\n');
  return [text, plain, plain.replace(/\n$/, '')];
}

function blindSpotOf(evidence: CallEvidence, pattern: CommandPattern): BlindSpot | undefined {
  const { unsent } = evidence;
  if (unsent && didNothing(unsent)) return undefined;
  if (unsent && hidesSubagent(unsent))
    return { evidence, reason: 'may have had a subagent run commands that were not reported' };
  if (mayBeShell(evidence)) return { evidence, reason: 'may have run a command that its report does not give' };
  const root = evidence.session?.cwd ?? null;
  const start = resolvePath(root, folderIn(evidence.call.arguments ?? {}) ?? '.');
  const holdsCommand = (command: string | string[]): boolean => {
    const where = { root, folders: foldersAfter([command].flat().join(' '), [start]) };
    return matchesPlainly(command, pattern, where);
  };
  return textsThatMayRun(evidence).some(holdsCommand)
    ? { evidence, reason: 'is a tool that we do not know, and was given such a command' }
    : undefined;
}
