import type { Server } from '../shim/policy-table.js';
import { asString } from '../text/json.js';
import { type Entry, variablesOf } from './entries.js';
import { commandWithoutTaps, type FoundTap } from './find-tap.js';

/** What a host's policy would judge if the entry had no tap. */
export function serverBehindTap(entry: Entry, { reachesUrl, url }: FoundTap): Server {
  if (!reachesUrl) return commandWithoutTaps(entry.words ?? []);
  return url ?? asString(variablesOf(entry).TAPS_URL) ?? '';
}
