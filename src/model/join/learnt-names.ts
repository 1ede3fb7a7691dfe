import type { Naming } from '../agents/tool-catalogue.js';
import { agrees, argumentKeyOf, type ReportedCall } from './sides.js';

/**
 * An agent's code has one name for each tool. So once the wire has shown which server's tool a bare programmatic name
 * stands for, that name is certain in its other reports. A title is not: a built-in tool can have the same one. Returns
 * whether any report became certain.
 */
export function learnNames(reports: ReportedCall[]): boolean {
  const keyOf = ({ agent, claims }: ReportedCall): string =>
    `${agent.connection.id} ${claims.kind} ${claims.programmaticName}`;
  const bare = reports.filter((reported) => bareNaming(reported));
  const shown = new Set(bare.filter(isShownByWire).map(keyOf));
  const learnt = bare.filter(
    (reported) => !reported.wire && reported.requests.length === 0 && shown.has(keyOf(reported)),
  );
  for (const reported of learnt) {
    const certain = [bareNaming(reported) as Naming];
    reported.claims = { ...reported.claims, certain, namings: certain, isMcp: true, role: undefined };
  }
  return learnt.length > 0;
}

function bareNaming({ claims }: ReportedCall): Naming | undefined {
  if (claims.isMcp !== undefined) return undefined;
  return claims.namings.find(
    ({ whole, tool, servers }) => whole && tool === claims.programmaticName && servers.length === 1,
  );
}

function isShownByWire(reported: ReportedCall): boolean {
  const { wire } = reported;
  return wire !== undefined && agrees(reported, wire) && (wire.basis === 'id' || argumentKeyOf(wire) !== '{}');
}
