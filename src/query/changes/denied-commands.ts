import type { TurnDisk } from '../../model/disk/turn-disk.js';
import { isBelow, resolvePath } from '../../model/paths.js';
import type { CallEvidence } from '../../model/run.js';
import { fileNameOf } from './edits.js';
import type { Writer } from './turn-work.js';
import { typedLineOf } from './writers.js';

const SIGN_OF_DELETING = /\b(rm|rimraf|unlink|mv|delete|git clean)\b/;

/** The denied command that explains a change better than any work that was allowed. This only ever adds a doubt. */
export function deniedCommandBehind(
  path: string,
  denied: CallEvidence[],
  writers: Writer[],
  { files, home, paced }: TurnDisk,
): CallEvidence | undefined {
  const commands = denied.filter((one) => typedLineOf(one) !== '');
  if (commands.length === 0) return undefined;
  const isDeleted = files.get(path)?.records.at(-1)?.change === 'deleted';
  const namesIt = (line: string): boolean => line.includes(fileNameOf(path));
  // A glob stands for its whole folder.
  const holdsIt = (word: string): boolean => isBelow(path, resolvePath(home, word.replace(/(^|\/)[^/*]*\*.*/, '$1')));
  const deletesIt = (line: string): boolean =>
    isDeleted && SIGN_OF_DELETING.test(line) && (namesIt(line) || (line.match(/[^\s"';&|]+/g) ?? []).some(holdsIt));
  const find = (test: (line: string) => boolean): CallEvidence | undefined =>
    commands.find((one) => test(typedLineOf(one)));

  if (writers.length > 0) return writers.some(({ line }) => deletesIt(line)) ? undefined : find(deletesIt);
  return find(deletesIt) ?? find(namesIt) ?? (paced ? commands[0] : undefined);
}
