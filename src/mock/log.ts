import { basename } from 'node:path';
import { type Source, withImported } from '../formats/import/temporary.js';
import { Recording } from '../query/recording.js';
import { type RecordedSession, recordedAgent } from '../replay/agent/scripts.js';
import { partiesOf } from '../replay/choose.js';
import type { RecordedRun } from '../replay/recorded.js';
import { readRun } from '../replay/recorded.js';
import { TapsError } from '../text/errors.js';
import type { LogState } from './state.js';

export interface LoadedLog {
  state: LogState;
  /** In the order of the state's sessions. */
  sessions: RecordedSession[];
}

const PROMPT_CHARACTERS = 200;

/** The sessions of every agent in a file, in any format that can be imported. */
export async function loadLog(
  name: string,
  input: Source['input'],
  onProgress: Source['onProgress'],
): Promise<LoadedLog> {
  const readAll = (db: string): RecordedRun[] => new Recording(db).runs().map((run) => readRun(db, run.name));
  const runs = await withImported({ name, input, mask: false, onProgress }, readAll);
  const found = runs
    .flatMap((run) => {
      const connections = run.model.connections.filter(({ protocol }) => protocol === 'acp');
      return partiesOf(run, connections).map((party) => recordedAgent(run, party));
    })
    .flatMap((agent) => agent.sessions.map((session) => ({ agent, session })));
  if (found.length === 0) throw new TapsError('UNREADABLE', `${name} has no turn of an ACP agent.`);

  const sessions = found.map(({ agent, session }) => ({
    id: session.model.id,
    agent: agent.name,
    prompts: session.turns.map(({ prompt }) => prompt.slice(0, PROMPT_CHARACTERS)),
    version: agent.version,
  }));
  return { state: { name: basename(name), sessions }, sessions: found.map(({ session }) => session) };
}
