import type { ChosenRuns } from '../query/across/chosen-runs.js';
import { cut } from '../query/derived/call-rows.js';
import type { SummarizedRun } from '../store/derived/queries.js';
import type { RunSecrets } from '../store/masking/outgoing.js';
import { TapsError } from '../text/errors.js';
import { isObject, withoutBigints } from '../text/json.js';

export interface Page {
  items: unknown[];
  /** The cursor is null on the last page. */
  nextCursor: string | null;
}

/** The items of one run. `secrets` reads all of the run, so it is left until there is something to mask. */
export type ItemsOf = (run: SummarizedRun, secrets: () => RunSecrets) => object[];

/** A page ends early once it has this many characters, so that it fits a model's context. */
const MAX_PAGE_LENGTH = 40_000;
const MAX_TEXT = 2000;
const MAX_ELEMENTS = 50;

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
    const secrets = (): RunSecrets => (known ??= chosen.view(run).allSecrets());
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

/** An item as an agent gets it. It is masked before it is cut, since half a secret would not be known. */
function outgoing(item: object, secrets: RunSecrets): unknown {
  const bounded = (value: unknown): unknown => {
    // Some texts were cut when they were stored, or quote a value in words of ours.
    if (typeof value === 'string') return cut(secrets.maskMessage(value), MAX_TEXT);
    if (isObject(value))
      return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, bounded(member)]));
    if (!Array.isArray(value)) return value;
    const more = value.length > MAX_ELEMENTS ? [`… and ${value.length - MAX_ELEMENTS} more`] : [];
    return [...value.slice(0, MAX_ELEMENTS).map(bounded), ...more];
  };
  return bounded(withoutBigints(secrets.maskValue(item)));
}
