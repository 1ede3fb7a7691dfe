import { structuredPatch } from 'diff';
import { MASK } from '../model/masks.js';
import { maskCommand, maskUrl } from '../store/masking/command-lines.js';
import { applyEdits, type Edit } from '../text/json-walk.js';
import type { Source } from './config-file.js';
import { quote, textInRange } from './splice.js';
import type { Node, Range } from './syntax/tree.js';

const COMMAND_KEYS = ['command', 'cmd', 'path', 'args'];
const HARMLESS_KEYS = ['type', 'source', 'name'];
const SECRET_TABLES = /^(?:envs?|environment|(?:http_)?headers)$/;

const COMMENT = /(?:\/\/|#).*|\/\*[\s\S]*?\*\//g;

/** A line of a minified file can be the whole file. */
const MAX_LINE = 2000;

/**
 * The hunks of a unified diff, for people. Configs hold credentials, so there are no lines of context, and a changed
 * line shows no value but its command line, masked as a recording's is.
 */
export function diffLines(before: Source, after: Source): string[] {
  const [oldLines, newLines] = [maskedLines(before), maskedLines(after)];
  const { hunks } = structuredPatch('', '', before.text, after.text, '', '', { context: 0 });
  return hunks.flatMap((hunk) => {
    const removed = oldLines.slice(hunk.oldStart - 1, hunk.oldStart - 1 + hunk.oldLines);
    const added = newLines.slice(hunk.newStart - 1, hunk.newStart - 1 + hunk.newLines);
    const from = Math.max(0, sharedStart(removed[0] ?? '', added[0] ?? '') - 100);
    const clip = (line: string): string =>
      line.length <= MAX_LINE ? line : `${from > 0 ? '…' : ''}${line.slice(from, from + MAX_LINE)}…`;
    return [
      `@@ -${hunk.oldStart},${hunk.oldLines} +${hunk.newStart},${hunk.newLines} @@`,
      ...removed.map((line) => `-${clip(maskUrl(line))}`),
      ...added.map((line) => `+${clip(maskUrl(line))}`),
    ];
  });
}

function maskedLines({ text, tree }: Source): string[] {
  const edits: Edit[] = [];
  const blanks: Edit[] = [];
  const blank = ({ start, end }: Range): number => blanks.push({ start, end, text: ' '.repeat(end - start) });
  const replace = (node: Node, word: string): void => {
    const lineBreaks = textInRange(text, node).replace(/[^\n]/g, '');
    edits.push({ start: node.start, end: node.end, text: quote(word) + lineBreaks });
  };
  const visit = (node: Node, key: string, secret: boolean): void => {
    if (node.kind === 'table') {
      // Under `env` a table is of secrets, unless it is an entry of that name.
      const isEntry = node.members.some((member) => COMMAND_KEYS.includes(member.key));
      for (const { name } of node.members) blank(name);
      for (const member of node.members) visit(member.value, member.key, SECRET_TABLES.test(key) && !isEntry);
      return;
    }
    const items = node.kind === 'list' ? node.items : [node];
    const words = items.map((item) => (item.kind === 'scalar' ? String(item.value) : ''));
    const isShown = !secret && [...COMMAND_KEYS, ...HARMLESS_KEYS].includes(key);
    const shown = isShown ? maskCommand(words) : [];
    for (const [index, item] of items.entries()) {
      if (item.kind === 'scalar') blank(item);
      if (item.kind !== 'scalar') visit(item, key, secret);
      else if (shown[index] !== words[index] && (isShown || secret || typeof item.value === 'string'))
        replace(item, shown[index] ?? MASK);
    }
  };
  if (tree) visit(tree, '', false);
  return applyEdits(text, [...edits, ...masksInComments(applyEdits(text, blanks))]).split(/\r?\n/);
}

/** A member that was commented out still has its value. Takes a text whose keys and values are blanked. */
function masksInComments(text: string): Edit[] {
  return [...text.matchAll(COMMENT)].flatMap((comment) =>
    Array.from(comment[0].matchAll(/(?<=[:=] ?)[^ \r\n].*/g), ({ index, 0: value }): Edit => {
      const start = comment.index + index;
      return { start, end: start + value.length, text: MASK };
    }),
  );
}

function sharedStart(a: string, b: string): number {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}
