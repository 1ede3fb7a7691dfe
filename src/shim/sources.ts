import { type OnReadOpts, Socket, type SocketConstructorOpts } from 'node:net';
import type { Readable } from 'node:stream';
import { handleOf, isPipe, releaseDescriptor, restoreBlocking } from './descriptors.js';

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
  return (listener) => {
    // A socket cannot be made from a file or /dev/null.
    if (!isPipe(0)) return streamSource(process.stdin, listener);
    const socket = reusingSocket({ fd: 0 }, listener);
    // The socket destroys itself right after this event.
    socket.on('end', () => restoreBlocking(socket));
    return {
      resume: () => socket.resume(),
      close: () => releaseDescriptor(0, socket),
    };
  };
}

export function pipeSource(fd: number): OpenSource {
  return (listener) => {
    const socket = reusingSocket({ fd }, listener);
    return { resume: () => socket.resume(), close: () => socket.destroy() };
  };
}

/**
 * Node offers reads into one reused buffer only for sockets that the caller makes, so the child's handle moves to such
 * a socket. `data` events would allocate for every chunk; they are the fallback where the handle is not as we know it.
 */
export function childOutput(stream: Readable): OpenSource {
  return (listener) => {
    const handle = handleOf(stream);
    if (!handle?.useUserBuffer) return streamSource(stream, listener);
    Object.assign(stream, { _handle: null });
    const socket = reusingSocket({ handle }, listener);
    return { resume: () => socket.resume(), close: () => socket.destroy() };
  };
}

function reusingSocket(origin: { fd: number } | { handle: object }, listener: SourceListener): Socket {
  const buffer = Buffer.allocUnsafeSlow(READ_BYTES);
  const options: SocketConstructorOpts & { onread: OnReadOpts } = {
    ...origin,
    readable: true,
    writable: false,
    allowHalfOpen: true,
    onread: { buffer, callback: (length) => listener.chunk(buffer.subarray(0, length)) },
  };
  return new Socket(options).on('end', () => listener.end()).on('error', () => listener.end());
}

/** Reads by `readable` events: Node resumes a child's flowing streams when it exits, which would undo a pause. */
function streamSource(stream: Readable, listener: SourceListener): Source {
  let paused = false;
  const pump = (): void => {
    while (!paused) {
      const chunk = stream.read() as Buffer | null;
      if (chunk === null) return;
      paused = !listener.chunk(chunk);
    }
  };
  stream
    .on('readable', pump)
    .on('end', () => listener.end())
    .on('error', () => listener.end());
  return {
    resume() {
      paused = false;
      pump();
    },
    close: () => stream.destroy(),
  };
}
