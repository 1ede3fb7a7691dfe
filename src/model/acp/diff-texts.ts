import { parsePatch } from 'diff/lib/patch/parse.js';
import { attempt } from '../../text/errors.js';
import { asObject, asObjects, asString, type JsonObject } from '../../text/json.js';

/** A piece of a file before and after an edit. With no old text, it may be all of a new file. */
export interface DiffText {
  path: unknown;
  oldText: string | undefined;
  newText: string;
}

/** ACP 1 gives the two texts. ACP 2 gives a patch, of which each hunk is such a piece. */
export function textsOfDiff({ path, oldText, newText, changes, patch }: JsonObject): DiffText[] {
  if (typeof newText === 'string') return [{ path, oldText: asString(oldText), newText }];
  const { format, text } = asObject(patch);
  const files = format === 'git_patch' ? attempt(() => parsePatch(asString(text) ?? '')) : undefined;
  const operations = new Map(asObjects(changes).map((change) => [change.path, change.operation]));
  // The hunks of a moved or copied file are about another file's text.
  return (files ?? [])
    .filter(({ newFileName }) => ['add', 'modify'].includes(String(operations.get(newFileName))))
    .flatMap(({ newFileName, hunks }) =>
      hunks.map(({ lines }) => ({
        path: newFileName,
        oldText: textOfMarkedLines(lines, '-'),
        newText: textOfMarkedLines(lines, '+'),
      })),
    );
}

function textOfMarkedLines(lines: string[], sign: string): string {
  // A line that starts with a backslash says that the one before it has no line break.
  const endOf = (index: number): string => (lines[index + 1]?.startsWith('\\') ? '' : '\n');
  return lines
    .map((line, index) => ([sign, ' '].includes(line[0] ?? ' ') ? line.slice(1) + endOf(index) : ''))
    .join('');
}
