import { closeSync, existsSync, fstatSync, openSync } from 'node:fs';
import type { Socket } from 'node:net';

/** The parts of a socket's libuv handle that we use where they exist. Node does not document them. */
interface Handle {
  fd?: number;
  useUserBuffer?: unknown;
  setBlocking?(blocking: boolean): void;
}

export function handleOf(stream: object): Handle | undefined {
  return process.platform === 'win32' ? undefined : ((stream as { _handle?: Handle | null })._handle ?? undefined);
}

/** Whether one of our descriptors is a POSIX pipe or socket. */
export function isPipe(fd: number): boolean {
  if (process.platform === 'win32') return false;
  const stats = fstatSync(fd);
  return stats.isFIFO() || stats.isSocket();
}

export function isTerminal(fd: number): boolean {
  try {
    return fstatSync(fd).isCharacterDevice() && process.getBuiltinModule('node:tty').isatty(fd);
  } catch {
    return false;
  }
}

let oneSocketForBoth: boolean | undefined;

/** A socket makes its pipe non-blocking, also for the other programs that share it. */
export function restoreBlocking(socket: Socket): void {
  // As under inetd or socat. The other direction is still in use then, and must not block.
  oneSocketForBoth ??= fstatSync(0).isSocket() && fstatSync(0).ino === fstatSync(1).ino;
  if (!oneSocketForBoth) handleOf(socket)?.setBlocking?.(true);
}

/**
 * Really closes descriptor 0, 1 or 2, which no Node stream does, and puts the null device in its place so that no later
 * file gets its number. On Windows, Node cannot close them before it exits.
 */
export function releaseDescriptor(fd: number, socket?: Socket): void {
  if (socket) restoreBlocking(socket);
  socket?.destroy();
  if (process.platform !== 'win32' && existsSync('/dev/null')) {
    try {
      closeSync(fd);
      openSync('/dev/null', 'r+');
    } catch {
      // It closes when we exit.
    }
  }
}
