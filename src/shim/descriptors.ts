import { spawnSync } from 'node:child_process';
import { closeSync, existsSync, fstatSync, openSync } from 'node:fs';
import type { Socket } from 'node:net';
import { attempt } from '../text/errors.js';

/** Whether one of our descriptors is a POSIX pipe or socket. */
export function isPipe(fd: number): boolean {
  if (process.platform === 'win32') return false;
  const stats = fstatSync(fd);
  return stats.isFIFO() || stats.isSocket();
}

export function isTerminal(fd: number): boolean {
  return attempt(() => fstatSync(fd).isCharacterDevice() && process.getBuiltinModule('node:tty').isatty(fd)) ?? false;
}

let oneSocketForBoth: boolean | undefined;

/**
 * A Node socket makes its pipe non-blocking, also for the other programs that share the pipe. Node undoes that for the
 * standard streams of a program that it starts, and offers no other way to.
 */
function restoreBlocking(fd: number): void {
  // As under inetd or socat. The other direction is still in use then, and must not block.
  oneSocketForBoth ??= fstatSync(0).isSocket() && fstatSync(0).ino === fstatSync(1).ino;
  if (!oneSocketForBoth) spawnSync('/bin/sh', ['-c', ':'], { stdio: [fd, 'ignore', 'ignore'], cwd: '/', env: {} });
}

/** Closes a socket with its descriptor, also where that is one of our standard streams. */
export function closeSocket(fd: number, socket: Socket): void {
  socket.destroy();
  if (fd > 2) return;
  attempt(() => restoreBlocking(fd));
  releaseDescriptor(fd);
}

/**
 * Really closes descriptor 0, 1 or 2, which no Node stream does, and puts the null device in its place so that no later
 * file gets its number. On Windows, or if this fails, the descriptor closes when we exit.
 */
export function releaseDescriptor(fd: number): void {
  if (process.platform === 'win32' || !existsSync('/dev/null')) return;
  attempt(() => {
    closeSync(fd);
    openSync('/dev/null', 'r+');
  });
}
