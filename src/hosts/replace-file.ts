import { randomUUID } from 'node:crypto';
import { chmodSync, chownSync, constants, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { mayAccess, realPath } from '../os/paths.js';
import { encodeText } from '../text/decode.js';
import { attempt, messageOf, TapsError } from '../text/errors.js';
import type { ConfigFile } from './config-file.js';

/** A rename would get past a read-only mode, so the mode is looked at, also for root. */
export function mayReplace(path: string): boolean {
  const real = realPath(path);
  return [real, dirname(real)].every((part) => mayAccess(part, constants.W_OK)) && (statSync(real).mode & 0o200) !== 0;
}

export function requireUnchanged(file: ConfigFile): void {
  const { path } = file;
  if (statSync(path, { throwIfNoEntry: false }) && readFileSync(path).equals(encodeText(file))) return;
  throw new TapsError('LOCKED', `${path} has changed since it was read, and is left as it is. Run the command again.`);
}

/** Replaces the file behind any links, with the same mode and owner. */
export function replaceFile(file: ConfigFile, text: string): void {
  const real = realPath(file.path);
  writeInOneStep(real, `${file.path} cannot be written, and is left as it is`, (temporary) => {
    const { mode, uid, gid } = statSync(real);
    writeFileSync(temporary, encodeText({ ...file, text }), { flag: 'wx', mode: 0o600, flush: true });
    const made = statSync(temporary);
    if (made.uid !== uid || made.gid !== gid) chownSync(temporary, uid, gid);
    chmodSync(temporary, mode);
    requireUnchanged(file);
  });
}

/**
 * Has `write` make a file beside `path`, which then takes its place. Not left to write-file-atomic, which takes a short
 * write on a full disk for a success, and allows no last look before its rename.
 */
export function writeInOneStep(path: string, failure: string, write: (temporary: string) => void): void {
  const temporary = join(dirname(path), `.taps-${randomUUID()}`);
  try {
    write(temporary);
    renameSync(temporary, path);
  } catch (error) {
    attempt(() => rmSync(temporary));
    throw error instanceof TapsError ? error : new TapsError('UNREADABLE', `${failure}: ${messageOf(error)}`);
  }
}
