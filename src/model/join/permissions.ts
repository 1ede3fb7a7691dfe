import { append, countWhile } from '../../text/lists.js';
import { isOnlyQuestion } from '../acp/reports.js';
import { textOfCommand } from '../agents/profile.js';
import { mayBeEqual } from '../arguments/values.js';
import type { ReportedCall } from './sides.js';

const MAX_NEIGHBOURS = 8;

/** A way in which a request for permission shows which call it is about. */
interface Link {
  keyOf(reported: ReportedCall): string | undefined;
  fits(request: ReportedCall, call: ReportedCall): boolean;
  isGuess(request: ReportedCall, call: ReportedCall): boolean;
}

const nameOf = ({ claims }: ReportedCall): string => claims.namings[0]?.tool ?? claims.name;
const commandOf = ({ claims }: ReportedCall): string | undefined => claims.command && textOfCommand(claims.command);
const hasSameArguments = ({ argumentKeys: [key = ''] }: ReportedCall, call: ReportedCall): boolean =>
  call.argumentKeys.includes(key);
const hasSameRole = (request: ReportedCall, call: ReportedCall): boolean =>
  (request.claims.role ?? call.claims.role) === call.claims.role;

/** The ways to link a request for permission to a call, the strongest first. */
const LINKS: Link[] = [
  {
    keyOf: nameOf,
    fits: (request, call) =>
      request.argumentKeys.length === 0 || call.argumentKeys.length === 0 || hasSameArguments(request, call),
    isGuess: (request, call) =>
      !hasSameArguments(request, call) && (request.claims.certain.length === 0 || call.start > request.start),
  },
  { keyOf: commandOf, fits: () => true, isGuess: () => false },
  {
    keyOf: ({ argumentKeys: [key] }) => (key === '{}' ? undefined : key),
    fits: (request, call) => request.claims.namings.length === 0 && hasSameRole(request, call),
    isGuess: () => true,
  },
  { keyOf: () => '', fits: mayBeAbout, isGuess: () => true },
];

/**
 * Some agents ask for permission under an id that no update has. Such a request is about the nearest equal call that has
 * none of its own. Returns the reports without those that were only a request.
 */
export function mergePermissions(reports: ReportedCall[]): ReportedCall[] {
  const requests = reports.filter(({ report }) => isOnlyQuestion(report));
  const merged = new Set<ReportedCall>();
  for (const link of requests.length > 0 ? LINKS : []) {
    const keyOf = (reported: ReportedCall): string | undefined => {
      const own = link.keyOf(reported);
      return own === undefined
        ? own
        : `${reported.agent.connection.id} ${reported.report.session.id} ${reported.earliest} ${own}`;
    };
    const unasked = new Map<string | undefined, ReportedCall[]>();
    for (const reported of reports) if (reported.permissions.length === 0) append(unasked, keyOf(reported), reported);
    unasked.delete(undefined);

    // The latest first: of a denial and a later approval, the approval is the one that a call followed.
    for (const request of requests.filter((one) => !merged.has(one)).reverse()) {
      const calls = unasked.get(keyOf(request)) ?? [];
      const next = countWhile(calls, ({ start }) => start < request.start);
      const fitting = calls
        .slice(Math.max(0, next - MAX_NEIGHBOURS), next + MAX_NEIGHBOURS)
        .filter((call) => call.permissions.length === 0 && call.end > request.start && link.fits(request, call));
      const call = fitting.findLast(({ start }) => start < request.start) ?? fitting[0];
      if (!call) continue;
      Object.assign(call, {
        permissions: request.permissions,
        question: calls.length === 1 ? request.report : undefined,
        denied: request.denied,
        isDenialGuessed: link.isGuess(request, call),
        cancelled: call.cancelled || request.cancelled,
      });
      merged.add(request);
    }
  }
  return reports.filter((reported) => !merged.has(reported));
}

/** A denial in words of its own may be about a call that it shares a name, a path or a command with. */
function mayBeAbout(request: ReportedCall, call: ReportedCall): boolean {
  const { namings, isMcp, paths, command, role } = request.claims;
  if (!request.denied || call.claims.role === 'delegate' || call.claims.mayDelegate) return false;
  const [own = {}, other = {}] = [request, call].map(({ claims }) => claims.arguments.readings[0]);
  const shared = Object.keys(own).filter((key) => Object.hasOwn(other, key));
  if (shared.some((key) => !mayBeEqual(own[key], other[key]))) return false;
  if (namings.length > 0 || isMcp !== undefined) return nameOf(request) === nameOf(call);
  if (paths.length > 0) return hasSameRole(request, call) && paths.every((path) => call.claims.paths.includes(path));
  if (command?.source === 'typed') return false;
  const line = commandOf(call);
  if (line && request.report.titles.some((title) => title.includes(line))) return true;
  // A request that has nothing in common with the call, such as "Allow this?", must come while the call is open. Codex
  // asks so with `execute`.
  const isBlank = shared.length > 0 || Object.keys(own).length === 0;
  const mayHaveRole = command
    ? command.line === '' || shared.length > 0
    : role === undefined || role === call.claims.role;
  return isBlank && mayHaveRole && call.start < request.start;
}
