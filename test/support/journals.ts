import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { ownIdentity } from '../../src/os/process-identity.js';
import { headText, JournalPaths, RecordKind } from '../../src/store/journal-format.js';
import { JournalWriter } from '../../src/store/journal-writer.js';
import { journalFiles } from './database.js';
import { isGone, until } from './processes.js';

/** A journal that the test writes itself, so that no worker or watchdog touches it. */
export function journalOf(db, run = 'r', protocol = 'mcp') {
  const naming = { run, protocol, name: protocol, parent: null, command: [], cwd: null };
  const writer = new JournalWriter(db, `1-${protocol}`, {
    ...naming,
    mask: true,
    at: Date.now(),
    process: ownIdentity(),
  });
  onTestFinished(() => writer.close());
  return {
    paths: writer.paths,
    chunk: (text, stream = 0) => writer.append(RecordKind.chunk, stream, Date.now(), Buffer.from(text)),
    exit: (code) => writer.append(RecordKind.exit, 0, Date.now(), Buffer.from(String(code))),
  };
}

/** Changes a journal's head as if its tap had written it so. */
export function rewriteHead(file, edit) {
  const { checksum: _, ...fields } = JSON.parse(readFileSync(file, 'utf8'));
  writeFileSync(file, headText(new JournalPaths(dirname(file), basename(file, '.head')), edit(fields)));
}

/** For a journal that the test itself wrote: no system has a process of this pid. */
export const pretendKilled = ({ paths }) =>
  rewriteHead(paths.head, (head) => ({ ...head, process: { ...head.process, pid: 2 ** 30 } }));

/** Kills a tap, and then its watchdog, which has marked the journal and would ingest it a second later. */
export async function killLeavingJournal(tap, db) {
  const watchdog = Number(
    execFileSync('pgrep', ['-P', String(tap.child.pid), '-f', 'late-ingest'], { encoding: 'utf8' }),
  );
  tap.child.kill('SIGKILL');
  await tap.closed;
  const progress = journalFiles(db).find((file) => file.endsWith('.progress'));
  await until(() => expect(readFileSync(progress, 'latin1')).toMatch(/^K/));
  process.kill(-watchdog, 'SIGKILL');
  await until(() => expect(isGone(watchdog)).toBe(true));
}
