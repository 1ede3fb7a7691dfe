import type { ChosenRuns } from '../query/across/chosen-runs.js';
import type { SummarizedRun } from '../store/derived/queries.js';
import type { RunSecrets } from '../store/masking/outgoing.js';
import { TapsError } from '../text/errors.js';
import { outgoing, secretsOf } from './masking.js';

export interface Page {
  items: unknown[];
  /** Null on the last page. */
  nextCursor: string | null;
}

/** The items of one run. `secrets` reads all of the run, so it is left until there is something to mask. */
export type ItemsOf = (run: SummarizedRun, secrets: () => RunSecrets) => object[];

/** A page ends early once it has this many characters, so that it fits a model's context. */
const MAX_PAGE_LENGTH = 40_000;

/** A cursor names a run and a place in it, so new runs do not shift the pages. */
export function pageOf(
  chosen: ChosenRuns,
  itemsOf: ItemsOf,
  { cursor, limit }: { cursor?: string | undefined; limit: number },
): Page {
  const [, id, skipped = '0'] = /^(\d+):(\d+)$/.exec(cursor ?? '') ?? [];
  const first = cursor === undefined ? 0 : chosen.runs.findIndex((run) => String(run.id) === id);
  if (first === -1)
    throw new TapsError(
      'USAGE',
      'This cursor is not from the same question, or its run is gone. Ask again without it.',
    );

  const items: unknown[] = [];
  let length = 0;
  for (const [index, run] of chosen.runs.slice(first).entries()) {
    let known: RunSecrets | undefined;
    const secrets = (): RunSecrets => (known ??= secretsOf(chosen, run));
    const own = itemsOf(run, secrets);
    for (let place = index === 0 ? Number(skipped) : 0; place < own.length; place++) {
      if (items.length === limit || length > MAX_PAGE_LENGTH) return { items, nextCursor: `${run.id}:${place}` };
      const item = outgoing({ run: run.name, ...own[place] }, secrets());
      length += JSON.stringify(item).length;
      items.push(item);
    }
  }
  return { items, nextCursor: null };
}
