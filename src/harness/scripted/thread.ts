import type { OfferedTool } from '../../model/model-side.js';
import { callOf, cannotTake, ifOffered, type Offer, type PlannedCall, preparationOf, type Stage } from './actions.js';
import { type ModelCall, type ModelRequest, type Reply, toolOf } from './apis/api.js';
import type { ScriptedTurn } from './script.js';

/** An agent may send a request again, as after a timeout. One that does so more often has lost the result. */
const MAX_REPEATS = 5;

/** Is told what passes between the agent and its model. */
export interface Notes {
  /** Returns the id of the call. */
  asked(call: PlannedCall): string;
  offered(tools: OfferedTool[]): void;
}

type Playing<Result> = Generator<Reply, Result, ModelRequest>;

/** One conversation with the model: a turn, or the work of a subagent. Only the results of its calls move it on. */
export class Thread {
  /** The step that the model is yet to ask for, if any. */
  nextStep: string | undefined;
  isOver = false;
  readonly #turn: ScriptedTurn;
  readonly #stage: Stage;
  readonly #notes: Notes;
  readonly #offer: Offer = { tools: [], searched: [] };
  readonly #ids: string[] = [];
  readonly #playing = this.#play();
  #reply: Reply | undefined;
  #label = 'the first step';
  #repeats = 0;

  constructor(turn: ScriptedTurn, stage: Stage, notes: Notes) {
    this.#turn = turn;
    this.#stage = stage;
    this.#notes = notes;
    this.nextStep = turn.responses[0]?.label;
  }

  get hasBegun(): boolean {
    return this.#reply !== undefined;
  }

  hasResultsIn({ results }: ModelRequest): boolean {
    return this.#ids.some((id) => results.some((result) => result.id.includes(id)));
  }

  /** A request that lacks the results of the last reply gets that reply again. */
  replyTo(request: ModelRequest): Reply {
    const last = this.#reply;
    if (last && !last.calls?.some(({ id }) => toldIn(request, id) !== undefined)) {
      if (last.calls && ++this.#repeats > MAX_REPEATS)
        throw cannotTake(this.#label, 'the agent keeps asking its model, and never gives it the result.');
      return last;
    }
    this.#repeats = 0;
    this.#offer.tools = request.tools;
    this.#notes.offered(request.tools);
    this.#reply = this.#playing.next(request).value;
    return this.#reply;
  }

  *#play(): Playing<Reply> {
    const { responses, answer } = this.#turn;
    for (const [index, { label, actions }] of responses.entries()) {
      this.#label = label;
      for (const action of actions) {
        const preparation = preparationOf(action, this.#offer, this.#stage);
        if (!preparation) continue;
        const [told = ''] = yield* this.#ask([preparation]);
        if ('call' in action) this.#takeSearchResult(told);
      }
      let calls = actions.map((action) => callOf(action, label, this.#offer, this.#stage));
      this.nextStep = responses[index + 1]?.label;
      while (calls.length > 0) {
        const told = yield* this.#ask(calls);
        calls = calls.flatMap(({ followUp }, place) => {
          const use = followUp?.(told[place] ?? '');
          return (use && ifOffered(use, this.#offer)) ?? [];
        });
      }
    }
    this.isOver = true;
    // Some agents offer a subagent a tool with which it hands in its answer.
    const report = this.#stage.setUp?.report?.(answer);
    const call = report && ifOffered(report, this.#offer);
    if (call) yield* this.#ask([call]);
    return { text: answer };
  }

  /** Returns what the model is told of each. */
  *#ask(planned: PlannedCall[]): Playing<(string | undefined)[]> {
    const calls = planned.map((call): ModelCall => ({ ...call, id: this.#notes.asked(call) }));
    this.#ids.push(...calls.map(({ id }) => id));
    const request = yield { calls };
    return calls.map(({ id }) => toldIn(request, id));
  }

  #takeSearchResult(told: string): void {
    const found = (this.#stage.setUp?.search?.toolsIn?.(told) ?? []).filter(Boolean).map(toolOf);
    this.#offer.searched.push(...found);
    this.#notes.offered(found);
  }
}

/** Some agents put words of their own around an id. */
export function toldIn({ results }: ModelRequest, id: string): string | undefined {
  return results.find((result) => result.id.includes(id))?.text;
}
