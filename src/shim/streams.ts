// The ends of the streams that a tap relays: where it reads, where it writes, and how it closes them.

import { spawnSync } from 'node:child_process';
import { closeSync, existsSync, fstatSync, openSync, write, writeSync } from 'node:fs';
import { type OnReadOpts, Socket } from 'node:net';
import type { Readable, Writable } from 'node:stream';
import { attempt, codeOf } from '../text/errors.js';

interface SourceListener {
  /** The chunk is valid until this returns true, or else until `resume`. Returning false pauses the source. */
  chunk(bytes: Buffer): boolean;
  end(): void;
}

export interface Source {
  resume(): void;
  /** Stops reading, so that the writer at the other end sees a broken pipe. */
  close(): void;
}

export type OpenSource = (listener: SourceListener) => Source;

/** One read takes as much as a socket holds, so that a burst takes few reads and few writes to the journal. */
const READ_BYTES = 256 * 1024;

export function ownInput(): OpenSource {
  // A socket cannot be made from a file or /dev/null.
  return isPipe(0) ? pipeSource(0) : streamSource(process.stdin);
}

/** Reads into one reused buffer, where `data` events would allocate for every chunk. */
export function pipeSource(fd: number): OpenSource {
  return (listener) => {
    const buffer = Buffer.allocUnsafeSlow(READ_BYTES);
    const onread: OnReadOpts = { buffer, callback: (length) => listener.chunk(buffer.subarray(0, length)) };
    const options = { fd, readable: true, writable: false, allowHalfOpen: true, onread };
    const socket = new Socket(options).on('end', listener.end).on('error', listener.end);
    return { resume: () => socket.resume(), close: () => closeSocket(fd, socket) };
  };
}

/** Reads by `readable` events: Node resumes a child's flowing streams when it exits, which would undo a pause. */
export function streamSource(stream: Readable): OpenSource {
  return (listener) => {
    let paused = false;
    const pump = (): void => {
      while (!paused) {
        const chunk = stream.read() as Buffer | null;
        if (chunk === null) return;
        paused = !listener.chunk(chunk);
      }
    };
    stream.on('readable', pump).on('end', listener.end).on('error', listener.end);
    return {
      resume() {
        paused = false;
        pump();
      },
      close: () => stream.destroy(),
    };
  };
}

export interface Sink {
  /** Returns true if every byte was taken at once. Otherwise `done` is called later, and must be awaited. */
  write(bytes: Buffer, done: (error?: Error | null) => void): boolean;
  end(): void;
}

const RETRY_MS = 2;

export function childInput(stream: Writable): Sink {
  stream.on('error', () => {});
  return {
    write(bytes, done) {
      stream.write(bytes, done);
      return false;
    },
    end: () => stream.end(),
  };
}

/** Tries the descriptor first, and leaves to a socket only what does not fit, and any error. */
export function pipeSink(fd: number): Sink {
  const socket = new Socket({ fd, readable: false, writable: true }).on('error', () => {});
  return {
    write(bytes, done) {
      let written = 0;
      try {
        // The number of a closed descriptor may already belong to another file.
        if (!socket.destroyed) written = writeSync(fd, bytes);
      } catch {}
      if (written === bytes.length) return true;
      socket.write(bytes.subarray(written), done);
      return false;
    },
    end: () => closeSocket(fd, socket),
  };
}

export function ownOutput(): Sink {
  return isPipe(1) ? pipeSink(1) : descriptorSink(1);
}

/** Stderr is often shared with the host and its other children, so its blocking mode is left alone. */
export function ownErrors(): Sink {
  return descriptorSink(2);
}

/** Writes from the thread pool, so that a full pipe or a slow file never blocks the other streams. */
function descriptorSink(fd: number): Sink {
  const writeAll = (bytes: Buffer, done: (error?: Error | null) => void): void =>
    write(fd, bytes, (error, written) => {
      if (codeOf(error) === 'EAGAIN') setTimeout(writeAll, RETRY_MS, bytes, done);
      else if (error || written === bytes.length) done(error);
      else writeAll(bytes.subarray(written), done);
    });
  return {
    write(bytes, done) {
      writeAll(bytes, done);
      return false;
    },
    end: () => releaseDescriptor(fd),
  };
}

/** Whether one of our descriptors is a POSIX pipe or socket. */
function isPipe(fd: number): boolean {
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
  // Input and output are one socket under inetd or socat. The other direction is still in use then, and must not block.
  oneSocketForBoth ??= fstatSync(0).isSocket() && fstatSync(0).ino === fstatSync(1).ino;
  if (!oneSocketForBoth) spawnSync('/bin/sh', ['-c', ':'], { stdio: [fd, 'ignore', 'ignore'], cwd: '/', env: {} });
}

/** Closes a socket with its descriptor, also where that is one of our standard streams. */
function closeSocket(fd: number, socket: Socket): void {
  socket.destroy();
  if (fd > 2) return;
  attempt(() => restoreBlocking(fd));
  releaseDescriptor(fd);
}

/**
 * Really closes descriptor 0, 1 or 2, which no Node stream does, and puts the null device in its place so that no later
 * file gets its number. On Windows, or if this fails, the descriptor closes when we exit.
 */
function releaseDescriptor(fd: number): void {
  if (process.platform === 'win32' || !existsSync('/dev/null')) return;
  attempt(() => {
    closeSync(fd);
    openSync('/dev/null', 'r+');
  });
}
