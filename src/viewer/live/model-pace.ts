/** A page that scrolls or types asks more often than this, and one that only follows a run less often. */
const QUIET_MS = 100;

/** While a page is in use, a new model waits at most this many times as long as it takes to make. */
const MAX_DELAY_FACTOR = 5;

/** Says when to make a live run's model anew. Nothing is answered meanwhile, which in a very long run takes seconds. */
export class ModelPace {
  readonly #now: () => number;
  #staleSince: number | undefined = Number.NEGATIVE_INFINITY;
  #askedAt = Number.NEGATIVE_INFINITY;
  #madeAt = Number.NEGATIVE_INFINITY;
  #took = 0;

  constructor(now = () => performance.now()) {
    this.#now = now;
  }

  changed(): void {
    this.#staleSince ??= this.#now();
  }

  asked(): void {
    this.#askedAt = this.#now();
  }

  /** Models take at most half of the time, and give way to a page that is in use. */
  isDue(): boolean {
    const now = this.#now();
    if (this.#staleSince === undefined || now < this.#madeAt + this.#took) return false;
    return now >= this.#askedAt + QUIET_MS || now >= this.#staleSince + this.#took * MAX_DELAY_FACTOR;
  }

  make(model: () => void): void {
    const start = this.#now();
    model();
    this.#madeAt = this.#now();
    this.#took = this.#madeAt - start;
    this.#staleSince = undefined;
  }
}
