import { write, writeSync } from 'node:fs';
import { Socket } from 'node:net';
import type { Writable } from 'node:stream';
import { codeOf } from '../text/errors.js';
import { closeSocket, isPipe, releaseDescriptor } from './descriptors.js';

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
