// A tap in another container cannot be proved dead, so its journal is never deleted. It must not stay unmasked for that.
import { closeSync, openSync, readSync, writeSync } from 'node:fs';
import { statOf } from '../os/paths.js';
import { sharesPidNamespace } from '../os/process-identity.js';
import type { Journal } from './journal-reader.js';
import type { Position } from './segment-reader.js';

/** A live tap seals a segment well within this time. */
const IDLE_MS = 5000;

/** Whether nothing was written for so long that whatever is left in it has been abandoned. */
export function isUnattended({ head, dead, paths, lastSegment }: Journal): boolean {
  if (!head || dead || sharesPidNamespace(head.process)) return false;
  return Date.now() - (statOf(paths.segment(lastSegment))?.mtimeMs ?? Date.now()) > IDLE_MS;
}

/** Overwrites the records before a committed position. Nobody reads them again, and a tap that lives writes after them. */
export function wipeIngested({ paths }: Journal, { segment, offset }: Position): void {
  const fd = openSync(paths.segment(segment), 'r+');
  try {
    const [bytes, zeros] = [Buffer.alloc(offset), Buffer.alloc(offset)];
    const length = readSync(fd, bytes, 0, offset, 0);
    if (!bytes.equals(zeros)) writeSync(fd, zeros, 0, length, 0);
  } finally {
    closeSync(fd);
  }
}
