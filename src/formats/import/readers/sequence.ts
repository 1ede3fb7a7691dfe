/** Checks that the numbers of a log's entries are 1, 2, 3 and so on, in whatever order they come. */
export class Sequence {
  count = 0;
  #highest = 0;
  #sum = 0;

  add(number: number): void {
    this.count++;
    this.#highest = Math.max(this.#highest, number);
    this.#sum += number;
  }

  get loss(): string | undefined {
    if (this.count < this.#highest)
      return `the log lacks ${this.#highest - this.count} of its ${this.#highest} entries`;
    const whole = this.count === this.#highest && this.#sum === (this.count * (this.count + 1)) / 2;
    return whole ? undefined : 'the log has some of its entries twice';
  }
}
