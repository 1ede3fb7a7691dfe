import type { Said } from './sides.js';

const MAX_COMPARED = 8;

/**
 * Some agents ask for permission under an id that no update has. Such a request is about the nearest equal call that has
 * none of its own. Returns the reports without those that were only a request.
 */
export function mergePermissions(reports: Said[]): Said[] {
  const isOnlyAsked = ({ report }: Said): boolean => report.permissions.length === report.entry.frames.length;
  const requests = reports.filter(isOnlyAsked);
  if (requests.length === 0) return reports;
  const keyOf = ({ agent, report, earliest, claims }: Said): string =>
    `${agent.connection.id} ${report.session.id} ${earliest} ${claims.namings[0]?.tool ?? claims.name}`;
  const unasked = new Map<string, Said[]>(requests.map((request) => [keyOf(request), []]));
  for (const said of reports) if (said.report.permissions.length === 0) unasked.get(keyOf(said))?.push(said);

  const merged = new Set<Said>();
  // The latest first: of a denial and a later approval, the approval is the one that a call followed.
  for (const request of requests.toReversed()) {
    const calls = unasked.get(keyOf(request)) ?? [];
    const [key] = request.argumentKeys;
    const fitting = calls
      .slice(-MAX_COMPARED)
      .filter(
        ({ end, argumentKeys }) =>
          end > request.start && (key === undefined || argumentKeys.length === 0 || argumentKeys.includes(key)),
      );
    const call = fitting.findLast(({ start }) => start < request.start) ?? fitting[0];
    if (!call) continue;
    calls.splice(calls.lastIndexOf(call), 1);
    Object.assign(call, {
      permissions: request.permissions,
      denied: request.denied,
      isDenialGuessed: !call.argumentKeys.includes(key ?? '') && request.claims.certain.length === 0,
      cancelled: call.cancelled || request.cancelled,
    });
    merged.add(request);
  }
  return reports.filter((said) => !merged.has(said));
}
