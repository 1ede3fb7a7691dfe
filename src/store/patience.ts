import { after } from './sqlite.js';

export interface PatienceOptions {
  /** How long to wait for the database while nothing moves. */
  patienceMs: number;
  /** Asked before each transaction, with the length so far of the longest line that it might complete. */
  shouldStop?: (unfinishedBytes: number) => boolean;
}

/** Gives up on a locked database once nothing has moved for a while, whoever does the moving. */
export class Patience {
  readonly #options: PatienceOptions;
  #expired: () => boolean;

  constructor(options: PatienceOptions) {
    this.#options = options;
    this.#expired = after(options.patienceMs);
  }

  renew(): void {
    this.#expired = after(this.#options.patienceMs);
  }

  readonly mustStop = (unfinishedBytes = 0): boolean => this.#options.shouldStop?.(unfinishedBytes) ?? false;
  readonly giveUp = (): boolean => this.#expired() || this.mustStop();
}
