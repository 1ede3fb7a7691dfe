import { closeSync, fstatSync, openSync } from 'node:fs';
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

/**
 * Really closes descriptor 0, 1 or 2, which no Node stream does, and puts the null device in its place so that no later
 * file gets its number. Others who share the pipe get it back in blocking mode.
 */
export function releaseDescriptor(fd: number, socket?: Socket): void {
  try {
    if (socket) handleOf(socket)?.setBlocking?.(true);
    socket?.destroy();
    closeSync(fd);
    openSync(process.platform === 'win32' ? '\\\\.\\NUL' : '/dev/null', 'r+');
  } catch {
    // It closes when we exit.
  }
}
