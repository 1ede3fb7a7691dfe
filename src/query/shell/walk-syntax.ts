// Walks the syntax of a line: it collects every command, and draws the paths between them.

import type * as Syntax from 'unbash';
import { forEachChild } from 'unbash';
import { afterRedirections, isNamedByShell, mayFailUnseen, mayHaveAborted, mayNotOpen } from './failed-starts.js';
import {
  after,
  anyExitCode,
  DEFAULT_SETTINGS,
  either,
  type Flow,
  failureOf,
  NOUNSET,
  PIPEFAIL,
  successOf,
  UNKNOWN_SETTINGS,
} from './flow.js';
import { isListed } from './options.js';
import { parseScript } from './parse-script.js';
import { addCommand, exitOnFailure, forLater, inBranch, inSubshell, mentionsSettings, type Scope } from './scope.js';
import { inputOf, noteWrittenText, printedBy } from './standard-streams.js';
import { mayEndShell, walkCommand } from './walk-command.js';
import { ANY_TEXT, baseName, isComputed, quotedIn, UNSEEN, type Word, wordOf } from './words.js';

/** Only a division, or a value that is no number, can fail. */
const SAFE_ARITHMETIC = /^\$[\d\s()*+-]*$/;

/** Walks text that a shell is to run. */
export function walkScript(script: Word, from: Flow, scope: Scope): Flow {
  const source = script.shape;
  const syntax = source === ANY_TEXT ? undefined : parseScript(source);
  let flow = from;
  if (syntax) {
    const whole = addCommand(source.trim(), from, scope, { quoted: quotedIn(syntax) });
    const inside = { ...scope, source, commands: whole.inner };
    const aborted = mayHaveAborted(source, scope.line) && failureOf(anyExitCode({ ok: whole.start }));
    if (aborted) inside.doubt = 'the shell printed an error, and may not have got as far as that';
    flow = walk(syntax, anyExitCode({ ok: whole.start }), inside);
    if (aborted) flow = either([flow, aborted]);
    whole.end = flow;
  }
  // A value that is put into a line before it is parsed can add any command to it.
  const isComputed = script.text !== source || source === ANY_TEXT;
  if ((syntax && !isComputed) || scope.mayBeData) return flow;
  const unreadable = isComputed ? 'it runs text that the line does not show' : 'it could not be parsed as bash';
  const text = script.text.trim() || scope.source.trim();
  const command = addCommand(text, flow, scope, { unreadable });
  command.end = anyExitCode({ ok: command.start });
  return mayEndShell(command.end, scope);
}

function walk(node: Syntax.SyntaxNode, from: Flow, scope: Scope): Flow {
  switch (node.type) {
    case 'Command': {
      // A `cd` takes no time, so no line is stopped there.
      const mayBeKilled = scope.mayBeKilled && node.name?.value !== 'cd';
      const end = unlessStartFails(node, from, scope, (own) => walkSimpleCommand(node, from, own));
      return exitOnFailure(end, { ...scope, mayBeKilled });
    }
    case 'Statement':
      if (node.background) scope.line.detaches = true;
      return node.background ? { ok: after(walkApart(node.command, from, scope)) } : walk(node.command, from, scope);
    case 'Coproc':
      return { ok: after(walkApart(node.body, from, { ...scope, input: UNSEEN })) };
    case 'Subshell':
      return exitOnFailure(walkApart(node.body, from, scope), scope);
    case 'AndOr':
      return walkAndOr(node, from, scope);
    case 'Pipeline':
      return walkPipeline(node, from, scope);
    case 'If':
      return walkIf(node, from, scope);
    case 'For':
    case 'ArithmeticFor':
    case 'Select':
    case 'While':
      return walkLoop(node, from, scope);
    case 'Case':
      return node.items.reduce(
        (flow, item) => anyExitCode(flow, walkChildren(item, flow, inBranch(scope))),
        anyExitCode(walk(node.word, from, scope)),
      );
    case 'Function': {
      const inFunction = { ...scope, doubt: 'it is in a function that may not have been called' };
      const { flow, mayExit } = forLater(textOf(node, scope), from, inFunction, walk.bind(null, node.body));
      scope.line.functions.add(node.name.value);
      scope.line.functionsMayExit ||= mayExit;
      return successOf(flow);
    }
    case 'Redirected': {
      const start = node.redirects.reduce((flow, redirect) => walk(redirect, flow, scope), from);
      const inside = inputOf(node.redirects) ? { ...scope, input: UNSEEN } : scope;
      return unlessStartFails(node, start, inside, (own) => walk(node.command, start, own));
    }
    case 'Redirect':
      if (node.target && !scope.isGuess && /^&?>[>|]?$/.test(node.operator))
        scope.line.outputFiles.push(wordOf(node.target));
      return walkChildren(node, from, scope);
    case 'TestCommand':
    case 'ArithmeticCommand':
      return exitOnFailure(anyExitCode(walkChildren(node, from, scope)), scope);
    case 'TestLogical':
      return node.operands.reduce(
        (flow, operand, index) => (index === 0 ? walk(operand, flow, scope) : walkOrSkip(operand, flow, scope)),
        from,
      );
    case 'CommandExpansion':
    case 'ArithmeticCommandExpansion':
    case 'ProcessSubstitution': {
      if (!node.script) return from;
      const source = node.script.source ?? scope.source;
      const end = walkApart(node.script, from, { ...scope, source, errexit: 'may count', input: UNSEEN });
      return node.type === 'ProcessSubstitution' ? anyExitCode(end) : end;
    }
    case 'ArithmeticExpansion': {
      const end = walkChildren(node, from, scope);
      // After an error, bash goes on with the next line of a script, which may succeed.
      if (mayHaveAborted(node.text, scope.line)) scope.exits.push(anyExitCode(end));
      else if (!SAFE_ARITHMETIC.test(node.text) && mayFailUnseen(scope)) scope.exits.push({ failedAsLine: after(end) });
      return end;
    }
    case 'SimpleExpansion':
    case 'ParameterExpansion': {
      const { index, operation } = node.type === 'ParameterExpansion' ? node : {};
      const start = index ? walk(index, from, scope) : from;
      const end = operation ? walkOrSkip(operation, start, scope) : start;
      const isRequired =
        operation?.type === 'Default' ? operation.operator.endsWith('?') : (after(from)?.mayBeOn ?? 0) & NOUNSET;
      if (isRequired) scope.exits.push(failureOf(anyExitCode(end)));
      return end;
    }
    default:
      return walkChildren(node, from, scope);
  }
}

function walkChildren(node: Syntax.SyntaxNode, from: Flow, scope: Scope): Flow {
  let flow = from;
  forEachChild(node, (child) => {
    flow = walk(child, flow, scope);
  });
  return flow;
}

function walkApart(node: Syntax.SyntaxNode, from: Flow, scope: Scope): Flow {
  return inSubshell(from, scope, walk.bind(null, node));
}

function walkOrSkip(node: Syntax.SyntaxNode, from: Flow, scope: Scope): Flow {
  return either([from, walk(node, from, inBranch(scope))]);
}

/** Adds the paths on which the shell cannot open a file or expand a word. Some shells then end, and others go on. */
function unlessStartFails(
  node: Syntax.Command | Syntax.Redirected,
  from: Flow,
  scope: Scope,
  walkStarted: (scope: Scope) => Flow,
): Flow {
  const { line } = scope;
  const typed = node.redirects.map((one) => textOf(one, scope));
  const files = node.redirects.flatMap((one, index) =>
    one.type === 'Redirect' && one.target && !one.operator.endsWith('&')
      ? { file: wordOf(one.target), isInput: one.operator === '<', before: typed.slice(0, index) }
      : [],
  );
  const args = node.type === 'Command' && line.complaints?.length ? node.args.map(wordOf) : [];
  const readsScript = node.type === 'Command' && isListed(node.name?.value ?? '', 'source .');
  const isNamed =
    files.some(({ file }) => isNamedByShell(file, true, line)) ||
    args.some((word) => (readsScript || isComputed(word)) && isNamedByShell(word, readsScript, line));
  const mayFailSilently = files.some(
    ({ file, isInput, before }) => mayNotOpen(file, isInput) && mayFailUnseen(afterRedirections(before, scope)),
  );
  const inside = afterRedirections(typed, scope);
  if (!isNamed && !mayFailSilently) return walkStarted(inside);
  const failed = isNamed ? failureOf(anyExitCode(from)) : { failedAsLine: after(from) };
  if (isNamed) scope.exits.push(failed);
  return either([
    failed,
    walkStarted({ ...inside, doubt: 'the shell may have failed to start it, as with a file that is missing' }),
  ]);
}

function textOf(node: Syntax.SyntaxNode, scope: Scope): string {
  return scope.source.slice(node.pos, node.end);
}

function walkSimpleCommand(node: Syntax.Command, from: Flow, scope: Scope): Flow {
  const text = textOf(node, scope);
  const command = addCommand(text, from, scope, { quoted: quotedIn(node) });
  const inside = { ...scope, commands: command.inner };
  if (!node.name) {
    // A bare assignment exits as its last substitution does.
    const end = walkChildren(node, { ok: command.start }, inside);
    command.end = node.redirects.length > 0 ? anyExitCode(end) : end;
    return command.end;
  }
  const expanded = walkChildren(node, { ok: command.start }, inside);
  command.start = after(expanded);
  const assignments = node.prefix.filter((item) => item.type === 'Assignment').map(wordOf);
  const words = [node.name, ...node.args].map(wordOf);
  // A `*` or a `$x` in prose or code would pass for any program.
  if (scope.mayBeData && isComputed(baseName(wordOf(node.name)))) return expanded;
  noteWrittenText(node, scope);
  // `exit` and `exit $?` pass on the code of the command before them.
  if (/^exit( "?\$\?"?)?$/.test(text)) {
    scope.exits.push(from);
    return {};
  }
  return walkCommand(command, { assignments, words }, { ...scope, input: inputOf(node.redirects) ?? scope.input });
}

function walkAndOr({ commands, operators }: Syntax.AndOr, from: Flow, scope: Scope): Flow {
  return commands.reduce((flow, command, index) => {
    const own: Scope = index < operators.length ? { ...scope, errexit: 'ignored' } : scope;
    if (index === 0) return walk(command, flow, own);
    const [runs, skips] = operators[index - 1] === '&&' ? [successOf, failureOf] : [failureOf, successOf];
    return either([skips(flow), walk(command, runs(flow), inBranch(own))]);
  }, from);
}

function walkPipeline(node: Syntax.Pipeline, from: Flow, outer: Scope): Flow {
  const negations = node.prefixes.filter(({ type }) => type === 'Negation').length;
  const text = textOf(node, outer);
  // A pattern may name `time`, or a whole pipe within a longer line.
  const isNamed = node.prefixes.length > negations || (node.commands.length > 1 && text !== outer.source.trim());
  const whole = isNamed ? addCommand(text, from, outer, { quoted: quotedIn(node) }) : undefined;
  const scope: Scope = { ...outer, commands: whole?.inner ?? outer.commands };
  const [first, ...others] = node.commands;
  // Within a negated group, `set -e` counts or not by when it was set.
  if (negations > 0) scope.errexit = others.length === 0 && first?.type === 'Command' ? 'ignored' : 'may count';
  let end = whole ? anyExitCode({ ok: whole.start }) : from;
  if (others.length > 0) end = walkPipe(node.commands, end, scope);
  else if (first) end = walk(first, end, scope);
  if (negations % 2 === 1) end = { ...anyExitCode(successOf(end)), ok: after(failureOf(end)) };
  if (whole) whole.end = end;
  return others.length > 0 && negations === 0 ? exitOnFailure(end, scope) : end;
}

/** The members run side by side. To walk them one after the other tells the same of which ones ran. */
function walkPipe(members: readonly Syntax.CommandNode[], from: Flow, scope: Scope): Flow {
  const { mayBeOn, areOn } = after(from) ?? DEFAULT_SETTINGS;
  const pipeFailure: Flow = {};
  let piped: Word | undefined;
  const last = members.reduce((flow, member, index) => {
    if (index === 0) return walkApart(member, flow, scope);
    const failed = after(failureOf(flow));
    if (failed && areOn & PIPEFAIL) failed.requires = pipeFailure;
    piped = printedBy(members[index - 1], piped);
    return walkApart(member, { ok: flow.ok, failedOtherwise: failed }, { ...scope, input: UNSEEN, piped });
  }, from);
  if (!(mayBeOn & PIPEFAIL)) return last;
  const end = either([last, failureOf(anyExitCode(successOf(last)))]);
  Object.assign(pipeFailure, failureOf(end));
  return end;
}

function walkIf(node: Syntax.If, from: Flow, scope: Scope): Flow {
  const ends: Flow[] = [];
  const noneHeld = [node, ...node.elif].reduce((flow, { clause, then }, index) => {
    const tested = walk(clause, flow, { ...(index === 0 ? scope : inBranch(scope)), errexit: 'ignored' });
    ends.push(walk(then, successOf(tested), inBranch(scope)));
    return failureOf(tested);
  }, from);
  return either([...ends, node.else ? walk(node.else, noneHeld, inBranch(scope)) : { ok: after(noneHeld) }]);
}

/** One round stands for all of them, so its end also leads to wherever a later round could leave the shell. */
function walkLoop(node: Syntax.For | Syntax.ArithmeticFor | Syntax.Select | Syntax.While, from: Flow, outer: Scope) {
  const breaks: Flow[] = [];
  const scope: Scope = { ...outer, exits: [], breaks, mayRepeat: true };
  let start = either([from], mentionsSettings(textOf(node, outer)) ? UNKNOWN_SETTINGS : undefined);
  forEachChild(node, (child) => {
    if (child === node.body) return;
    if (node.type === 'ArithmeticFor') start = walkOrSkip(child, start, scope);
    else start = walk(child, start, { ...scope, errexit: 'ignored' });
  });
  const runsOnce = node.type === 'For' && node.wordlist?.some(({ text }) => !/[$`*?[]/.test(text));
  const bodyEnd = walk(node.body, anyExitCode(start), runsOnce ? scope : inBranch(scope));
  const roundEnd = after(bodyEnd, either(breaks));
  for (const key of ['ok', 'failedAsLine', 'failedOtherwise'] as const)
    if (scope.exits.some((exit) => exit[key])) outer.exits.push(either([{ [key]: roundEnd }]));
  if (scope.exits.length > 0) outer.exits.push(either(scope.exits));
  return anyExitCode({ ok: roundEnd }, runsOnce ? {} : start);
}
