import { connectionsNamed } from '../model/frame-filter.js';
import { MASK } from '../model/masks.js';
import type { Connection, Protocol } from '../protocol/frame.js';
import { peerOf } from '../protocol/frame.js';
import { TapsError } from '../text/errors.js';
import { getOrAdd } from '../text/lists.js';
import { commandLine, excerpt } from '../text/text.js';
import type { RecordedRun } from './recorded.js';

/** One agent or server, with every connection on which it was recorded. */
export interface Party {
  protocol: Protocol;
  name: string;
  connections: Connection[];
}

export interface Choice {
  /** If no protocol is given, either will do. */
  protocol?: Protocol;
  name?: string;
  connection?: string;
  session?: string;
}

/** The one agent or server of a run that a choice leaves. Anything else is an error that lists the choices. */
export function chooseParty(run: RecordedRun, { protocol, name, connection, session }: Choice): Party {
  const all = run.model.connections.filter((each) => each.protocol === (protocol ?? each.protocol));
  let left = all;
  if (name !== undefined) left = left.filter((each) => namesOf(run, each).includes(name));
  if (connection !== undefined) {
    const ids = connectionsNamed(run.model, connection);
    left = left.filter(({ id }) => ids.includes(id));
  }
  // Where both an agent and its servers fit, the agent is chosen, since the recorded client started it.
  if (!protocol && connection === undefined) left = left.filter(({ parent }) => parent === null);

  const parties = partiesOf(run, left);
  const [party, other] = parties.length > 1 && session !== undefined ? inSession(run, parties, session) : parties;
  if (party && !other) return withPayloads(run, party);

  const noun = protocol ? peerOf(protocol) : 'agent or server';
  const wanted = [name, connection && `on connection ${connection}`].map((part) => (part ? ` ${excerpt(part)}` : ''));
  const problem = party ? `more than one ${noun}` : `no ${noun}${wanted.join('')}`;
  const choices = partiesOf(run, all).map(({ protocol: own, name: best, connections }) => {
    const ids = connections.map(({ id }) => id).join(', ');
    return `\n  ${commandLine([`--${peerOf(own)}`, best])}  (--connection ${excerpt(ids)})`;
  });
  const advice = choices.length > 0 ? ` Choose one:${choices.join('')}` : '';
  throw new TapsError('USAGE', `Run ${excerpt(run.name)} has ${problem}.${advice}`);
}

/** Some logs say only that a message was sent. */
function withPayloads({ frames }: RecordedRun, party: Party): Party {
  const marks = [`"params":"${MASK}"`, `"params":{"name":"${MASK}"`];
  const hidden = frames.filter(({ masked, line }) => masked && marks.some((mark) => line.includes(mark)));
  const without = new Set(hidden.map(({ connection }) => connection));
  const connections = party.connections.filter(({ id }) => !without.has(id));
  if (connections.length > 0) return { ...party, connections };
  throw new TapsError(
    'UNREADABLE',
    `The log of ${excerpt(party.name)} has no arguments or results, so there is nothing to play.`,
  );
}

export function partiesOf(run: RecordedRun, connections: Connection[]): Party[] {
  const parties = new Map<string, Party>();
  for (const connection of connections) {
    const { protocol } = connection;
    const [name = connection.name] = namesOf(run, connection);
    getOrAdd(parties, `${protocol} ${name}`, () => ({ protocol, name, connections: [] })).connections.push(connection);
  }
  return [...parties.values()];
}

/** A probe copy may end before its server says its name, so it has the names of the first like it that did. */
function namesOf({ model }: RecordedRun, connection: Connection): string[] {
  const own = model.servers.find(({ fold }) => fold.connection.id === connection.id);
  if (!own) return [connection.name];
  if (own.names.length > 1) return own.names;
  const startOf = ({ name, command, url }: Connection): string => JSON.stringify([name, command, url]);
  const twin = model.servers.find(
    ({ fold, names }) => names.length > 1 && startOf(fold.connection) === startOf(connection),
  );
  return (twin ?? own).names;
}

function inSession({ model }: RecordedRun, parties: Party[], session: string): Party[] {
  const ids = new Set([
    model.sessions.find(({ id }) => id === session)?.connection,
    ...model.calls.map(({ call }) => (call.session === session ? call.wire?.connection : undefined)),
  ]);
  const having = parties.filter(({ connections }) => connections.some(({ id }) => ids.has(id)));
  return having.length > 0 ? having : parties;
}

/** The frames of the calls that other sessions made. */
export function framesOfOtherSessions({ model }: RecordedRun, session: string | undefined): Set<number> {
  if (session === undefined) return new Set();
  return new Set(model.calls.flatMap(({ call, frames }) => ((call.session ?? session) === session ? [] : frames)));
}
