import { FETCHES } from '../../model/exchange-log.js';
import { hasMask } from '../../model/masks.js';
import { asObject, canonicalJson } from '../../text/json.js';
import { excerpt } from '../../text/text.js';
import { type Ignored, type PreparedSide, steadyFolders } from './changes.js';

/**
 * Names the resources and prompts that the runs did not fetch alike. A host may fetch them by itself, so that is no
 * certain difference in the work.
 */
export function unevenFetches(one: PreparedSide, other: PreparedSide, ignored: Ignored): string[] {
  if (ignored.has('resources')) return [];
  const [first, second] = [fetchesOf(one, ignored), fetchesOf(other, ignored)];
  return [...first, ...second].flatMap(([content, subject]) => {
    if (hasMask(content)) return `${subject} has a masked value`;
    return first.has(content) && second.has(content) ? [] : `${subject} was not fetched alike in both runs`;
  });
}

/** Each different fetch as a text, with the words that name it. */
function fetchesOf(side: PreparedSide, ignored: Ignored): Map<string, string> {
  const fetches = new Map<string, string>();
  for (const [kind, { method, key, list }] of Object.entries(FETCHES)) {
    const records = side.model.exchanges.filter((record) => record.method === method && !record.retried);
    for (const { params, status, result } of records) {
      const fields = { arguments: params.arguments ?? {}, status, result: { [list]: asObject(result)[list] } };
      const content = steadyFolders(side, canonicalJson([method, params[key], ignored.strip(fields)]));
      fetches.set(content, `${kind} ${excerpt(String(params[key]), 200)}`);
    }
  }
  return fetches;
}
