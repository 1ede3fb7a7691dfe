import type { Exchange } from '../../protocol/exchanges.js';
import type { Frame } from '../../protocol/frame.js';

/** How far what a server has listed can be held against a call. */
export interface Listing {
  /** No page of a whole list had the tool. */
  unlisted: boolean;
  /** The server has said that its tools changed, and has not listed this one since. */
  changed: boolean;
}

/** Follows whether the recording has all of a server's present tools. */
export class ToolList {
  /** The cursors that pages since the first have given. */
  readonly #cursors = new Set<unknown>();
  readonly #listedSinceChange = new Set<string>();
  #changeFrame = 0;
  #isWhole = false;

  changed({ number }: Frame): void {
    this.#changeFrame = number;
    this.#isWhole = false;
    this.#cursors.clear();
    this.#listedSinceChange.clear();
  }

  /** Takes one page. A client may have the earlier ones in its cache, so the last does not make a list whole. */
  listed({ request, frame }: Exchange, nextCursor: unknown, names: string[]): void {
    if (frame < this.#changeFrame) return;
    for (const name of names) this.#listedSinceChange.add(name);
    // An empty string is a cursor too.
    const isFirst = typeof request.params.cursor !== 'string';
    if (!isFirst && !this.#cursors.has(request.params.cursor)) return;
    this.#isWhole = typeof nextCursor !== 'string';
    if (!this.#isWhole) this.#cursors.add(nextCursor);
  }

  listingOf(tool: string, everListed: boolean): Listing {
    return {
      unlisted: this.#isWhole && !everListed,
      changed: this.#changeFrame > 0 && !this.#listedSinceChange.has(tool),
    };
  }
}
