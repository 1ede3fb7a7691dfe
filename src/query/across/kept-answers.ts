import { type SummarizedRun, selectAnswers } from '../../store/derived/queries.js';
import { selectRevision } from '../../store/derived/revisions.js';
import { addAnswer, type MadeFromRun, tryToWrite } from '../../store/derived/writer.js';
import { MaskKey } from '../../store/masking/key.js';
import { endSnapshot, renewSnapshot } from '../../store/sqlite.js';
import { stringifyJson } from '../../text/json.js';
import { rulesVersion } from '../derived/rules-version.js';
import { isJson } from '../options.js';
import type { RunView } from '../run-view.js';
import type { ChosenRuns } from './chosen-runs.js';

/**
 * What each run that has ended answered to one question. The answer goes when the run's rows do. A question may spell
 * out a secret, so only its keyed digest is stored, and an answer must not quote it.
 */
export class KeptAnswers<Answer> {
  readonly #chosen: ChosenRuns;
  /** There is no digest for a question with a function or the like in it, which may answer otherwise next time. */
  readonly #digest: string | undefined;
  readonly #known: Map<number, string>;
  readonly #new: [from: MadeFromRun, answer: string][] = [];

  constructor(chosen: ChosenRuns, question: unknown) {
    const { db } = chosen.reader;
    this.#chosen = chosen;
    this.#digest = isJson(question) ? new MaskKey(db.name).digestOf(stringifyJson(question)) : undefined;
    this.#known = this.#digest === undefined ? new Map() : selectAnswers(db, this.#digest);
  }

  of(run: SummarizedRun, ask: (view: RunView) => Answer): Answer {
    const known = this.#known.get(run.id);
    if (known !== undefined) return JSON.parse(known) as Answer;
    const view = this.#chosen.view(run);
    const answer = ask(view);
    if (!view.summary().live && view.backlogs.length === 0)
      this.#new.push([{ runId: run.id, ...selectRevision(this.#chosen.reader.db, run.id) }, JSON.stringify(answer)]);
    return answer;
  }

  /** Comes last, since it lets go of the instant at which the runs were chosen. To fail costs only time. */
  save(): void {
    const [{ db }, digest] = [this.#chosen.reader, this.#digest];
    if (digest === undefined || this.#new.length === 0) return;
    endSnapshot(db);
    tryToWrite(db, () => {
      for (const [from, answer] of this.#new) addAnswer(db, from, rulesVersion(), digest, answer);
    });
    renewSnapshot(db);
  }
}
