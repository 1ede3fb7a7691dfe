import type { ChosenRuns } from '../query/across/chosen-runs.js';
import { cut } from '../query/derived/call-rows.js';
import type { SummarizedRun } from '../store/derived/queries.js';
import type { RunSecrets } from '../store/masking/outgoing.js';
import { isObject, withoutBigints } from '../text/json.js';

const MAX_TEXT = 2000;
const MAX_ELEMENTS = 50;

/** As for an export, the whole run is read first: a value may be used before it is named as a secret. */
export function secretsOf(chosen: ChosenRuns, run: SummarizedRun): RunSecrets {
  const view = chosen.view(run);
  const secrets = view.newSecrets();
  for (const frame of view.frames()) secrets.add(frame);
  for (const observation of view.observations()) secrets.addObservation(observation);
  return secrets;
}

/** An item as an agent gets it. It is masked before it is cut, since half a secret would not be known. */
export function outgoing(item: object, secrets: RunSecrets): unknown {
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
