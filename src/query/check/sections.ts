import type { Protocol } from '../../protocol/frame.js';
import { STATELESS } from './mcp-schema.js';

export const MCP_REVISIONS = ['2024-11-05', '2025-03-26', '2025-06-18', '2025-11-25', STATELESS];

/**
 * The address of a section of a specification. A section is a page and an anchor, as ACP v1 and MCP 2025-11-25 name
 * them. One that starts with a version is cited in that version, since the others do not have it.
 */
export function addressOf(protocol: Protocol, version: string | number | undefined, section: string): string {
  const isPinned = /^(v\d|\d{4}-)/.test(section);
  if (protocol === 'acp') {
    const ofVersion = version === 2 ? `v2/${section.replace('prompt-turn', 'prompt-lifecycle')}` : `v1/${section}`;
    return `https://agentclientprotocol.com/protocol/${isPinned ? section : ofVersion}`;
  }
  const revision = MCP_REVISIONS.find((known) => known === version) ?? '2025-11-25';
  // The first revision has its messages on a page of their own.
  const named = revision === MCP_REVISIONS[0] ? section.replace('basic#', 'basic/') : section;
  const page = revision < STATELESS ? named : section.replace('basic/utilities/', 'basic/patterns/');
  return `https://modelcontextprotocol.io/specification/${isPinned ? section : `${revision}/${page}`}`;
}
