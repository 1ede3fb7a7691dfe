// An agent reads a server's resource with a tool of its own, and no `tools/call` is sent. A host may also read or keep a
// resource by itself, so what the wire shows of such a read raises a doubt and never accuses.

import { append, getOrAdd } from '../../text/lists.js';
import { mentions } from '../../text/words.js';
import { mayTellOfFailure } from '../agents/signs.js';
import type { RecordedServer } from '../mcp/server-names.js';
import type { Denial } from './denials.js';
import type { OpenVerdict } from './evidence.js';
import { mayServe, type ReportedCall } from './sides.js';

export class ResourceReads {
  readonly #servers: RecordedServer[];
  /** For each server, the frames in which it was asked for each resource. */
  readonly #frames = new Map<RecordedServer, Map<unknown, number[]>>();

  constructor(servers: RecordedServer[]) {
    this.#servers = servers;
  }

  openVerdictOf({ claims, agent, report, end }: ReportedCall, denial: Denial | undefined): OpenVerdict | undefined {
    const input = claims.arguments.readings.find(({ uri }) => typeof uri === 'string');
    if (!input || !mentions(claims.name, 'read') || !mentions(claims.name, 'resource')) return undefined;
    const isNamed = ({ names }: RecordedServer): boolean => names.some((name) => Object.values(input).includes(name));
    const servers = this.#servers.filter((one) => mayServe(one, agent) && isNamed(one));
    const frames = servers.flatMap(
      (server) => getOrAdd(this.#frames, server, () => readsOf(server)).get(input.uri) ?? [],
    );
    if (denial)
      return frames.some((frame) => denial.frame < frame && frame < end)
        ? { reason: 'it was denied, and its resource was read all the same', mayBe: ['ran-after-denial'] }
        : undefined;
    const isMissing = servers.length > 0 && frames.length === 0;
    return isMissing && claims.status === 'completed' && !mayTellOfFailure(report)
      ? { reason: 'it was reported as a success, and its server was never asked for that resource', mayBe: ['phantom'] }
      : undefined;
  }
}

function readsOf({ fold }: RecordedServer): Map<unknown, number[]> {
  const reads = new Map<unknown, number[]>();
  for (const { method, params, frame } of fold.log.records)
    if (method === 'resources/read') append(reads, params.uri, frame);
  return reads;
}
