import { thisMachine } from '../shim/machine.js';
import { say } from '../shim/own-lines.js';
import { hostsOfAgent, policyAgainst } from '../shim/policy.js';
import type { Server } from '../shim/policy-table.js';
import { messageOf } from '../text/errors.js';

/**
 * Whether a tap may stand before a server. It may not if the agent judges servers by their command or URL, which a tap
 * would hide, and then the user is warned.
 */
export function mayTapServer(
  name: string | undefined,
  server: Server,
  cwd: string | undefined,
  agent: string[],
): boolean {
  const hosts = hostsOfAgent(agent);
  let reason: string | undefined;
  try {
    if (hosts.length > 0) reason = policyAgainst(server, { hosts, folders: [cwd ?? process.cwd()] }, thisMachine());
  } catch (error) {
    // The home folder or the working folder may be missing, and that must not stop the traffic.
    reason = `its agent's policy cannot be looked for: ${messageOf(error)}`;
  }
  if (reason) say('acp', `server ${name ?? 'with no name'} is not tapped: ${reason}`);
  return !reason;
}
