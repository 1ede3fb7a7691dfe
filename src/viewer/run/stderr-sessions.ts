import type { Connection } from '../../protocol/frame.js';
import type { Snapshot } from './snapshot.js';

/**
 * Tells which frames came while a session was at work, on its agent's connection or on those of its servers. A line on
 * stderr names no session, so it goes with each that had a turn running, and else with the one that was heard of last.
 */
export function duringSession(
  snapshot: Snapshot,
  connections: Connection[],
  session: string,
): (frame: number) => boolean {
  const { frames, items } = snapshot;
  const parents = new Map(connections.map(({ id, parent }) => [id, parent]));
  const agents = new Set(connections.flatMap(({ id, protocol }) => (protocol === 'acp' ? id : [])));
  const agentOf = (frame: number): string | undefined => {
    const own = frames.connectionOf(frame) ?? '';
    return [own, parents.get(own) ?? ''].find((id) => agents.has(id));
  };

  const isDuring = new Uint8Array(frames.count + 1);
  for (const item of items.timeline)
    if (item.session === session && item.subject.kind === 'turn')
      isDuring.fill(1, item.frame, item.subject.turn.endFrame ?? undefined);
  const ownAgents = new Set<string | undefined>([undefined]);
  const latest = new Map<string | undefined, string>();
  for (let frame = 1; frame <= frames.count; frame++) {
    const [agent, named] = [agentOf(frame), snapshot.sessionOf(frame)];
    if (named) latest.set(agent, named).set(undefined, named);
    if (named === session) ownAgents.add(agent);
    if (latest.get(agent) === session) isDuring[frame] = 1;
  }
  return (frame) => isDuring[frame] === 1 && ownAgents.has(agentOf(frame));
}
