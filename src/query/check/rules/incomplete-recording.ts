import { hasWholeSessions } from '../../../protocol/frame.js';
import { incompleteConnections, missingServers } from '../../gaps.js';
import type { Rule } from '../rule.js';

export const incompleteRecording = {
  id: 'incomplete-recording',
  level: 'warning',
  explanation: 'A connection lost something, or a server was not recorded.',
  *test(run) {
    for (const message of run.backlogs) yield { message, frame: null, connection: null, call: null };
    for (const lossy of run.connections.filter((connection) => !hasWholeSessions(connection)))
      for (const message of incompleteConnections({ connections: [lossy] }))
        yield { message, frame: run.lastFrames.get(lossy.id) ?? null, connection: lossy.id, call: null };
    for (const server of run.unrecordedServers)
      for (const message of missingServers({ ...run, unrecordedServers: [server] }, { session: run.session }))
        yield { message, frame: server.frame, connection: server.connection, call: null };
  },
} as const satisfies Rule;
