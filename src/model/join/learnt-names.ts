import type { Naming } from '../agents/tool-catalogue.js';
import { agrees, argumentKeyOf, type Said } from './sides.js';

/**
 * An agent's code has one name for each tool. So once the wire has shown which server's tool a bare programmatic name
 * stands for, that name is certain in its other reports. A title is not: a built-in tool can have the same one. Returns
 * whether any report became certain.
 */
export function learnNames(reports: Said[]): boolean {
  const keyOf = ({ agent, claims }: Said): string => `${agent.connection.id} ${claims.kind} ${claims.programmaticName}`;
  const bare = reports.filter((said) => bareNaming(said));
  const shown = new Set(bare.filter(isShownByWire).map(keyOf));
  const learnt = bare.filter((said) => !said.sent && said.requests.length === 0 && shown.has(keyOf(said)));
  for (const said of learnt) {
    const certain = [bareNaming(said) as Naming];
    said.claims = { ...said.claims, certain, namings: certain, isMcp: true, role: undefined };
  }
  return learnt.length > 0;
}

function bareNaming({ claims }: Said): Naming | undefined {
  if (claims.isMcp !== undefined) return undefined;
  return claims.namings.find(
    ({ whole, tool, servers }) => whole && tool === claims.programmaticName && servers.length === 1,
  );
}

function isShownByWire(said: Said): boolean {
  const { sent } = said;
  return sent !== undefined && agrees(said, sent) && (sent.basis === 'id' || argumentKeyOf(sent) !== '{}');
}
