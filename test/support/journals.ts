import { readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { headText, JournalPaths } from '../../src/store/journal-format.js';

/** Changes a journal's head as if its tap had written it so. */
export function rewriteHead(file, edit) {
  const { checksum: _, ...fields } = JSON.parse(readFileSync(file, 'utf8'));
  writeFileSync(file, headText(new JournalPaths(dirname(file), basename(file, '.head')), edit(fields)));
}

/** For a journal that the test itself wrote: no system has a process of this pid. */
export const pretendKilled = ({ paths }) =>
  rewriteHead(paths.head, (head) => ({ ...head, process: { ...head.process, pid: 2 ** 30 } }));
