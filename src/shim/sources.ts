import { type OnReadOpts, Socket } from 'node:net';
import type { Readable } from 'node:stream';
import { closeSocket, isPipe } from './descriptors.js';

export interface SourceListener {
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

/** As much as a socket holds, so that a burst takes few reads and few writes to the journal. */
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
