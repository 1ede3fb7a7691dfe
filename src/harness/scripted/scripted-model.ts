import type { ModelNote, OfferedTool, ScriptedCall } from '../../model/model-side.js';
import type { HttpServer } from '../../os/web/http-server.js';
import { stringifyJson } from '../../text/json.js';
import { excerpt } from '../../text/text.js';
import { AgentError } from '../agent-error.js';
import type { PlannedCall, Stage } from './actions.js';
import type { ModelRequest, Reply } from './apis/api.js';
import { type ModelScript, type ScriptedTurn, turnsOf } from './script.js';
import { serveModel } from './serve.js';
import { type Notes, Thread, toldIn } from './thread.js';

/** Agents also ask for titles, summaries and suggestions. Some of these must be JSON, and any text does for the rest. */
const SIDE_REPLY = { text: '{}' };

/** A thread, with the words that its first request has from the user's side. */
interface Opened {
  thread: Thread;
  opening: string;
}

/** A model on loopback that follows a script, and notes what the agent tells it. */
export class ScriptedModel {
  readonly #failure = new AbortController();
  /** Aborts when a step cannot be taken, with the error as its reason. */
  readonly failed: AbortSignal = this.#failure.signal;
  readonly #turns: ScriptedTurn[];
  readonly #stage: Stage;
  readonly #tools = new Map<string, { at: number; tool: OfferedTool }>();
  readonly #calls: { at: number; call: ScriptedCall }[] = [];
  /** The threads of the running turn: its subagents', the latest first, and then its own. */
  #threads: Opened[] = [];
  #turnNumber = 0;
  #subagents = 0;
  #requests = 0;
  #server: HttpServer | undefined;

  constructor(script: ModelScript, stage: Omit<Stage, 'everOffered' | 'delegate'>) {
    this.#turns = turnsOf(script);
    this.#stage = {
      ...stage,
      everOffered: () => [...this.#tools.values()].map(({ tool }) => tool),
      delegate: (steps, label) => this.#delegate(steps, label),
    };
  }

  /** Starts the model's server, and returns its address. */
  async listen(): Promise<string> {
    this.#server = await serveModel((request) => this.#replyTo(request));
    return this.#server.origin;
  }

  async close(): Promise<void> {
    await this.#server?.close();
  }

  /** Call this before each prompt is sent. */
  beginTurn(prompt: string): void {
    // An agent may expand a command or the mention of a file, so the model need not see such a prompt as it was sent.
    const opening = /^\s*\/|@/.test(prompt) ? '' : prompt.trim();
    this.#threads = [];
    this.#open(this.#turns[this.#turnNumber++], opening);
  }

  /** Throws if steps are left, unless the turn `wasStopped` by a denial or a cancel: some agents end it there. */
  endTurn(wasStopped: boolean): void {
    const threads = this.#threads.map(({ thread }) => thread);
    this.#threads = [];
    this.failed.throwIfAborted();
    const open = threads.find(({ isOver }) => !isOver);
    if (!open || wasStopped) return;
    const ended = `The agent ended turn ${this.#turnNumber}`;
    if (threads.at(-1)?.hasBegun) {
      const told = this.#calls.findLast(({ call }) => call.told !== null)?.call.told;
      const last = told ? `\n  The last result that it told the model: ${excerpt(told, 300)}` : '';
      throw new AgentError('SCRIPT_FAILED', `${ended} before ${open.nextStep ?? 'the answer'} of the script.${last}`);
    }
    const cause =
      this.#requests > 0
        ? 'none of its requests to the model had both the prompt and a tool.'
        : `it never asked the scripted model. An agent with no preset must be given \${TAPS_MODEL_URL}.`;
    throw new AgentError('SCRIPT_FAILED', `${ended}, and ${cause}`);
  }

  notes(): { at: number; note: ModelNote }[] {
    return [
      ...[...this.#tools.values()].map(({ at, tool }) => ({ at, note: { type: 'tool' as const, ...tool } })),
      ...this.#calls.map(({ at, call }) => ({ at, note: { type: 'call' as const, ...call } })),
    ].sort((one, other) => one.at - other.at);
  }

  #replyTo(request: ModelRequest): Reply {
    this.#requests++;
    const { tools, latest } = request;
    if (tools.length === 0 || this.#stage.setUp?.sideRequest?.test(latest)) return SIDE_REPLY;
    // The result of a call that ended its turn reaches the model only with the next prompt.
    for (const { call } of this.#calls) call.told ??= toldIn(request, call.id) ?? null;
    const { thread } =
      this.#threads.find(({ thread, opening }) => thread.hasResultsIn(request) || latest.includes(opening)) ?? {};
    try {
      return thread && !this.failed.aborted ? thread.replyTo(request) : SIDE_REPLY;
    } catch (error) {
      this.#failure.abort(error);
      return { text: 'The script cannot go on.' };
    }
  }

  #open(turn: ScriptedTurn | undefined, opening: string): void {
    if (turn) this.#threads.unshift({ thread: new Thread(turn, this.#stage, this.#notes), opening });
  }

  #delegate(script: ModelScript, label: string): string {
    const prompt = `Do scripted task ${++this.#subagents}.`;
    this.#open(turnsOf(script, `${label}.`)[0], prompt);
    return prompt;
  }

  readonly #notes: Notes = {
    asked: ({ name, meant }: PlannedCall) => {
      // The word at the end keeps one id from being a part of another.
      const id = `call_${this.#calls.length + 1}_scripted`;
      this.#calls.push({ at: Date.now(), call: { id, name, meant, told: null } });
      return id;
    },
    offered: (tools) => {
      for (const tool of tools) {
        const key = stringifyJson(tool);
        if (!this.#tools.has(key)) this.#tools.set(key, { at: Date.now(), tool });
      }
    },
  };
}
