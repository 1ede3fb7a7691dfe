// Finds the text that a line spells out as the input or the output of a command.

import type * as Syntax from 'unbash';
import { readOptions } from './options.js';
import type { Scope } from './scope.js';
import { baseName, bodyOf, edit, join, literal, UNSEEN, type Word, wordOf } from './words.js';

export function noteWrittenText(node: Syntax.Command, { line: { writtenTexts }, piped }: Scope): void {
  const text = printedBy(node, piped);
  if (!text) return;
  const targets = node.redirects.flatMap(
    (one) => (one.type === 'Redirect' && one.operator.startsWith('>') && one.target) || [],
  );
  for (const file of [...targets, ...(node.name?.value === 'tee' ? node.args : [])]) {
    const name = baseName(wordOf(file)).text;
    const earlier = writtenTexts.get(name);
    writtenTexts.set(name, earlier ? join([earlier, literal('\n'), text]) : text);
  }
}

/** What the redirections put on standard input. A file is a script that we do not look into, so it reads as empty. */
export function inputOf(redirects: readonly Syntax.Redirection[]): Word | undefined {
  const last = redirects.findLast(
    ({ operator, descriptor }) =>
      operator.startsWith('<') && (!descriptor || (descriptor.type === 'FileDescriptor' && descriptor.value === 0)),
  );
  if (last?.type === 'HereDoc') return bodyOf(last);
  if (!last?.target) return undefined;
  const target = wordOf(last.target);
  if (last.type === 'HereString') return target;
  return last.operator === '<&' || /^\/dev\/(fd|stdin)/.test(target.shape) ? UNSEEN : { ...literal(''), file: target };
}

export function printedBy(node: Syntax.CommandNode | undefined, piped: Word | undefined): Word | undefined {
  if (node?.type !== 'Command') return undefined;
  if (node.name?.value === 'cat' || node.name?.value === 'tee') return inputOf(node.redirects) ?? piped;
  const { operands } = readOptions(node.args.map(wordOf));
  if (node.name?.value === 'echo') return join(operands);
  const lines = operands.map((word) => edit(word, (text) => `${text.replaceAll('\\n', '\n')}\n`));
  return node.name?.value === 'printf' ? join(lines) : undefined;
}
