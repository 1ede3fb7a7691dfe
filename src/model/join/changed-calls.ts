import { asObject } from '../../text/json.js';
import { textOfCommand } from '../agents/profile.js';
import { resolvePath } from '../paths.js';
import { disagreementsOf } from '../values.js';
import { runsOnly } from './command-lines.js';
import type { ReportedCall } from './sides.js';

/** How a call differs from the one that the user was asked about. An editor may let the user change it. */
export function changeSinceAsked(reported: ReportedCall): string | undefined {
  if (reported.report.permissions.length === 0) return undefined;
  if (hasOtherInput(reported)) return 'its arguments are not those that the user was asked about';
  return showsOtherFile(reported) ? 'it shows a file that the user was not asked about' : undefined;
}

function hasOtherInput({ report, claims, agent }: ReportedCall): boolean {
  const { askedInput, entry } = report;
  if (askedInput === entry.rawInput) return false;
  const asked = agent.profile.commandOf({ ...report, entry: { ...entry, rawInput: askedInput } });
  if (asked?.source === 'typed' && claims.command?.source === 'typed') {
    const [before, after] = [textOfCommand(asked), textOfCommand(claims.command)];
    return !runsOnly(before, after) && !runsOnly(after, before);
  }
  const differences = disagreementsOf('', asObject(askedInput), asObject(entry.rawInput), {});
  return differences.some(({ reported, wire }) => reported !== undefined && wire !== undefined);
}

function showsOtherFile({
  report: { shownPaths, askedPathCount = 0, session, askedInput },
  claims,
}: ReportedCall): boolean {
  if (claims.role !== 'write' || askedPathCount === 0) return false;
  const resolve = (path: unknown): string => resolvePath(session.cwd, String(path));
  const shown = [...shownPaths].map(resolve);
  const inInput = Object.values(asObject(askedInput)).filter((value) => typeof value === 'string');
  const asked = new Set([...shown.slice(0, askedPathCount), ...inInput.map(resolve)]);
  return shown.some((path) => !asked.has(path));
}
