// Walks one simple command: what it wraps, and what it does to the shell that runs it.

import { TAKE_DATA } from '../../model/program-names.js';
import { hasComplained, mayHaveGivenUpSilently } from './failed-starts.js';
import {
  after,
  anyExitCode,
  DEFAULT_SETTINGS,
  ERREXIT,
  either,
  type Flow,
  failureOf,
  successOf,
  TRAPPED,
  UNKNOWN_SETTINGS,
  withAnyFailure,
} from './flow.js';
import { isListed, readShellOptions } from './options.js';
import { addCommand, type Command, forLater, inSubshell, MAX_DEPTH, type Scope } from './scope.js';
import { spellingsOf } from './spellings.js';
import { baseName, isComputed, join, UNSEEN, type Word } from './words.js';
import { linesInVariables, linesInWrittenScripts, type Wrapped, wrappedBy } from './wrappers.js';

/** The most characters that a line may grow to, as wrappers and readings repeat the text of its commands. */
const MAX_SIZE = 3_000_000;
/** With these codes, `timeout` speaks for itself and not for its command. */
const TIMEOUT_CODES = [124, 125, 137];
/** A `cd` that fails gives 1, or 2 in dash. */
const CD_CODES = [0, 1, 2];

export interface Invocation {
  assignments?: Word[];
  words: Word[];
  /** Another program starts the command, so it is never a function or a builtin such as `exit`. */
  isProgram?: boolean;
  /** The words are a guess at what another program runs. Their own arguments are guessed at too, so not again here. */
  isTail?: boolean;
}

export function walkCommand(command: Command, invocation: Invocation, scope: Scope): Flow {
  const { assignments = [], isTail = false } = invocation;
  const [program, ...args] = invocation.words;
  command.end = anyExitCode({ ok: command.start });
  if (!program) return command.end;
  command.spellings = spellingsOf(assignments, program, args, scope.line.folder);
  if (!invocation.isProgram && scope.line.functions.has(program.text)) command.isFunction = true;
  const shownInput = scope.input === UNSEEN ? scope.piped : scope.input;
  command.input = scope.input?.file ?? (isListed(baseName(program).shape, TAKE_DATA) ? undefined : shownInput);
  const { readings, withoutInnerOptions } = command.spellings;
  scope.line.size += command.text.length * (1 + readings.length + withoutInnerOptions.length);
  if (scope.depth > MAX_DEPTH || scope.line.size > MAX_SIZE) throw new RangeError('Too many commands within commands');
  const inside = { ...scope, commands: command.inner, depth: scope.depth + 1 };
  const wrapped = wrappedBy(program, args, scope, isTail);
  let gaveUp: Flow | undefined;
  if (hasComplained(baseName(program).shape, wrapped, scope.line)) {
    gaveUp = failureOf(command.end);
    inside.doubt = 'the program that is given it printed an error, and may not have run it';
  } else if (mayHaveGivenUpSilently(baseName(program).shape, scope)) {
    gaveUp = { failedAsLine: command.end.failedAsLine };
    inside.doubt = 'the exit code may be that of the program that is given it, whose output is not known';
  }
  const written = scope.isGuess ? [] : linesInWrittenScripts(program, args, scope);
  for (const one of [...linesInVariables(assignments, program, args), ...written, ...wrapped])
    command.end = walkWrapped(one, command.end, one.mayRepeat ? { ...inside, mayRepeat: true } : inside, invocation);
  if (gaveUp) command.end = either([command.end, gaveUp]);
  return invocation.isProgram ? command.end : affectShell(program, args, wrapped.length > 0, command.end, scope);
}

function walkWrapped({ runs, how, settings }: Wrapped, from: Flow, scope: Scope, outer: Invocation): Flow {
  const walk = (start: Flow, own: Scope): Flow => {
    // Any command of a script may have used up the input, so a shell within it reads what we cannot know.
    if (!Array.isArray(runs)) return own.line.walkScript(runs, start, { ...own, input: own.input && UNSEEN });
    const invocation = { words: runs, isProgram: how !== 'in this shell', isTail: outer.isTail || how === 'perhaps' };
    return walkCommand(addCommand(join(runs).typed, start, own), invocation, own);
  };
  const inChild = (changes?: Partial<Scope>): Flow =>
    inSubshell(from, { ...scope, errexit: 'counts', ...changes }, walk, settings ?? DEFAULT_SETTINGS);
  switch (how) {
    case 'in this shell': {
      const exits: Flow[] = [];
      const end = walk(from, { ...scope, errexit: 'may count', exits });
      // Where a failure within `eval` ends a member of a pipe, bash exits with 1 and not with that failure's code.
      if (exits.length > 0) scope.exits.push(withAnyFailure(either(exits)));
      return end;
    }
    case 'as a child':
      return inChild();
    case 'detached':
      scope.line.detaches = true;
      return anyExitCode(inChild());
    case 'with a time limit': {
      const end = inChild({ mayBeKilled: true });
      return TIMEOUT_CODES.includes(scope.line.exitCode ?? 0) ? withAnyFailure(end) : end;
    }
    case 'zero or more times':
      return anyExitCode(from, inChild({ doubt: 'the program that is given it may not have run it', mayRepeat: true }));
    case 'perhaps':
      return anyExitCode(from, inChild({ doubt: 'it is among the arguments of another program', isGuess: true }));
    case 'if it is no data': {
      const { detaches } = scope.line;
      const end = inChild({ doubt: 'it is in text that another program may run', isGuess: true, mayBeData: true });
      scope.line.detaches = detaches;
      return anyExitCode(from, end);
    }
    case 'later': {
      const own = { ...scope, doubt: 'it is in a trap or an alias that may not have run' };
      const { flow, mayExit } = forLater(join([runs].flat()).text, from, own, walk);
      if (!mayExit || !flow.ok) return flow;
      return either([successOf(flow)], { areOn: flow.ok.areOn, mayBeOn: flow.ok.mayBeOn | ERREXIT | TRAPPED });
    }
  }
}

/** Allows for a command that may be `exit`, or `set`, or neither. */
export function mayEndShell(end: Flow, scope: Scope): Flow {
  scope.exits.push(end);
  scope.breaks?.push(end);
  return either([end], UNKNOWN_SETTINGS);
}

/** Returns the paths on which the shell goes on to the next command. */
function affectShell(program: Word, args: Word[], wrapsCommand: boolean, end: Flow, scope: Scope): Flow {
  const { functions, functionsMayExit } = scope.line;
  if (functions.has(program.text)) return functionsMayExit ? mayEndShell(end, scope) : end;
  const leave = (ways: Flow[], flow: Flow): Flow => {
    ways.push(flow);
    return {};
  };
  switch (program.shape) {
    case 'exit': {
      const code = /^\d+$/.test(join(args).shape) ? Number(args[0]?.text) % 256 : undefined;
      const key = code === 0 ? 'ok' : code === scope.line.exitCode ? 'failedAsLine' : 'failedOtherwise';
      return leave(scope.exits, code === undefined ? end : { [key]: after(end) });
    }
    case 'cd': {
      const isHere = ['.', './', scope.line.folder].includes(join(args).shape);
      if (isHere || !(scope.line.cdMayFail || scope.hidesErrors)) return successOf(end);
      return CD_CODES.includes(scope.line.exitCode ?? 1) ? end : { ...end, failedAsLine: undefined };
    }
    case 'exec':
      return wrapsCommand ? leave(scope.exits, end) : end;
    case 'break':
    case 'continue':
      return scope.breaks && args.length === 0 ? leave(scope.breaks, end) : mayEndShell(anyExitCode(end), scope);
    case 'set': {
      const { settings, runsNothing, operands } = readShellOptions(args, end.ok ?? DEFAULT_SETTINGS);
      const isUnclear = runsNothing || (operands[0] === args[0] && args.some(isComputed));
      return isUnclear ? mayEndShell(end, scope) : either([successOf(end)], settings);
    }
    case 'kill':
      return args.some(({ text }) => /^(0|-?\$\$|\$BASHPID)$/.test(text)) ? mayEndShell(end, scope) : end;
    case 'shopt':
    case 'setopt':
      return /err_?exit|pipe_?fail/i.test(join(args).text) ? either([end], UNKNOWN_SETTINGS) : end;
    case 'return':
    case 'logout':
      return mayEndShell(end, scope);
    default:
      return isComputed(baseName(program)) && !program.shape.includes('/') ? mayEndShell(end, scope) : end;
  }
}
