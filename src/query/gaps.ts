import type { Connection } from '../model/frame.js';
import type { RunModel } from '../model/run.js';
import { mayBeNamed } from '../model/server-names.js';
import { excerpt } from '../model/text.js';
import type { CallFilter } from './expectation.js';

type Wanted = CallFilter & { tool: string };

/** The reasons why a run may have had matching calls that its recording does not show. */
export function findGaps(model: RunModel, filter: Wanted): string[] {
  const gaps = [
    ...missingServers(model, filter),
    ...unreadableFrames(model, filter),
    ...unfinishedTurns(model, filter),
  ];
  for (const connection of model.connections) {
    if (!connection.complete) gaps.push(`${describe(connection)} is incomplete: ${excerpt(connection.loss ?? '')}`);
  }
  if (filter.status === 'denied' && model.agents.length > 0) gaps.push('a denied call never reaches the wire');
  return [...new Set([...gaps, ...unseenReports(model, filter)])];
}

function missingServers({ servers, unrecordedServers }: RunModel, { server, session }: Wanted): string[] {
  const missing = unrecordedServers
    .filter(({ name }) => (server ?? name) === name)
    .filter(({ sessions }) => session === undefined || sessions.size === 0 || sessions.has(session))
    .map(({ name, command }) => {
      const why = command ? 'it had no tap (see acp-tap --tap-mcp) or was never started' : 'it is no stdio server';
      return `the agent was given server ${excerpt(name)}, which was not recorded: ${why}`;
    });
  if (server === undefined || missing.length > 0 || servers.some((one) => mayBeNamed(one, server))) return missing;
  const recorded = [...new Set(servers.map(({ names }) => names[0]))].join(', ');
  return [`no server named ${excerpt(server)} was recorded${recorded && `; the run has ${excerpt(recorded)}`}`];
}

function unreadableFrames({ servers, agents }: RunModel, { server }: Wanted): string[] {
  const meant = servers.filter((one) => server === undefined || mayBeNamed(one, server)).map(({ fold }) => fold);
  return [...meant, ...agents].flatMap(({ connection, unreadableRequest }) =>
    unreadableRequest === undefined
      ? []
      : [`frame ${unreadableRequest}, sent to ${describe(connection)}, is no JSON-RPC that we can read`],
  );
}

function unfinishedTurns({ runningTurns, sessions }: RunModel, { session, turn }: Wanted): string[] {
  const gaps = runningTurns
    .filter(
      (running) => (session ?? running.session) === running.session && (turn ?? running.number) === running.number,
    )
    .map((running) => `turn ${running.number} of session ${excerpt(running.session)} is still running`);
  const meant = sessions.filter(({ id }) => (session ?? id) === id);
  return turn !== undefined && !meant.some(({ count }) => count >= turn)
    ? [...gaps, `no turn ${turn} was recorded`]
    : gaps;
}

/** A built-in tool, or one of a server in the agent's own config, leaves nothing but the agent's word. */
function unseenReports({ agents, servers }: RunModel, { tool, server, session, turn }: Wanted): string[] {
  const recorded = new Set(servers.flatMap(({ fold }) => [...fold.tools]));
  if (server !== undefined || recorded.has(tool)) return [];
  const longerNames = [...recorded].filter((name) => name.includes(tool));
  const word = new RegExp(`(?<![\\p{L}\\p{N}])${tool.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&')}(?![\\p{L}\\p{N}])`, 'u');
  const report = agents
    .flatMap((agent) => agent.reported)
    .filter(
      (label) => (session ?? label.session) === label.session && (turn === undefined || (label.turn ?? turn) === turn),
    )
    .find(({ text }) => word.test(longerNames.reduce((rest, name) => rest.replaceAll(name, ' '), text)));
  return report
    ? [
        `the agent reported a call that names ${excerpt(tool)} (frame ${report.frame}), but no recorded server has that tool`,
      ]
    : [];
}

function describe({ id, name }: Connection): string {
  return `connection ${excerpt(id)} (${excerpt(name)})`;
}
