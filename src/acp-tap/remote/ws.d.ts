// The package has no types, and the published ones leave out its parser of frames.
declare module 'ws' {
  import { Writable } from 'node:stream';

  /** Emits `message` with the data and whether that is binary. It unmasks each chunk in place. */
  export class Receiver extends Writable {
    constructor(options: { isServer: boolean; maxPayload: number; skipUTF8Validation: boolean });
  }
}
