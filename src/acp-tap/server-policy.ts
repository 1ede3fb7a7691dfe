import { thisMachine } from '../shim/machine.js';
import { say } from '../shim/own-lines.js';
import { hostsOfAgent, policyAgainst } from '../shim/policy.js';
import type { Server } from '../shim/policy-table.js';
import { messageOf } from '../text/errors.js';

/** False, with a warning, if the agent of these words judges the server by its command or URL, which a tap would hide. */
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
