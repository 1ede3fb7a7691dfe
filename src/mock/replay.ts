import { basename } from 'node:path';
import { type Source, withImported } from '../formats/import/temporary.js';
import type { Request } from '../protocol/message.js';
import { Recording } from '../query/recording.js';
import { type RecordedSession, recordedAgent, type TurnScript } from '../replay/agent/scripts.js';
import { partiesOf } from '../replay/choose.js';
import { type RecordedRun, readRun } from '../replay/recorded.js';
import { TapsError } from '../text/errors.js';
import type { MockSession } from './session.js';
import { type LogState, type MockState, type ReplaySettings, versionProblem } from './state.js';

interface LoadedLog {
  state: LogState;
  /** The recorded sessions, in the order of the state's sessions. */
  sessions: RecordedSession[];
}

const PROMPT_CHARACTERS = 200;

/** What a replay needs of its agent. */
interface Agent {
  sessions(): MockSession[];
  /** The client's version of ACP, once it has said it. */
  version(): number | undefined;
  note(text: string, session?: string): void;
  changed(): void;
}

/** The loaded log, and the replay of one of its sessions. Each live session plays that one from its start. */
export class MockReplay {
  readonly #agent: Agent;
  #loading: MockState['loading'] = null;
  #log: LoadedLog | undefined;
  #settings: ReplaySettings | null = null;

  constructor(agent: Agent) {
    this.#agent = agent;
  }

  state(): Pick<MockState, 'loading' | 'log' | 'replay'> {
    return { loading: this.#loading, log: this.#log?.state ?? null, replay: this.#settings };
  }

  async load(name: string, input: Source['input']): Promise<void> {
    this.#mustBeIdle();
    const show = (loading: MockState['loading']): void => {
      this.#loading = loading;
      this.#agent.changed();
    };
    show({ name, frames: 0 });
    try {
      this.#log = await loadLog(name, input, ({ frames }) => show({ name, frames }));
    } finally {
      show(null);
    }
  }

  start(settings: ReplaySettings): void {
    this.#mustBeIdle();
    const problem = this.#problemOf(settings);
    if (problem) throw new TapsError('USAGE', problem);
    this.#settings = settings;
  }

  stop(): void {
    this.#settings = null;
    for (const session of this.#agent.sessions()) {
      session.played = 0;
      void session.turns.stopPlaying();
    }
  }

  /** Stops a replay that the client cannot follow, or that every open session has played to its end. */
  review(): void {
    if (!this.#settings) return;
    const problem = this.#problemOf(this.#settings);
    if (problem) this.#agent.note(`The replay has stopped. ${problem}`);
    const sessions = this.#agent.sessions();
    const isDone = ({ played, turns }: MockSession): boolean => played === this.#scripts().length && !turns.isPlaying;
    if (problem || (sessions.some(isDone) && sessions.every((each) => each.closed || isDone(each)))) this.stop();
    this.#agent.changed();
  }

  /** Plays the session's next turn, and returns whether there was one. */
  answers(prompt: Request, session: MockSession): boolean {
    const [settings, scripts] = [this.#settings, this.#scripts()];
    const script = scripts[session.played];
    if (!settings || !script) return false;
    session.played++;
    void session.turns.play(prompt, script, settings).then(() => {
      if (this.#settings === settings && script === scripts.at(-1))
        this.#agent.note('That was the last recorded turn. This session is steered by hand again.', session.channel.id);
      this.review();
      this.#agent.changed();
    });
    return true;
  }

  #scripts(): TurnScript[] {
    return (this.#settings && this.#log?.sessions[this.#settings.session]?.turns) ?? [];
  }

  #problemOf({ session }: ReplaySettings): string | undefined {
    const recorded = this.#log?.state.sessions[session];
    return recorded ? versionProblem(recorded.version, this.#agent.version()) : 'The log has no such session.';
  }

  /** Another tab may have been quicker. */
  #mustBeIdle(): void {
    if (this.#loading) throw new TapsError('USAGE', `${this.#loading.name} is still being loaded.`);
    if (this.#settings) throw new TapsError('USAGE', 'A replay is running. Stop it first.');
  }
}

/** The sessions of every agent in a file, in any format that can be imported. */
async function loadLog(name: string, input: Source['input'], onProgress: Source['onProgress']): Promise<LoadedLog> {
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
