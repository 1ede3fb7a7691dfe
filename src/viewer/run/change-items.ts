import { relativePath } from '../../model/paths.js';
import type { RunModel } from '../../model/run.js';
import { caveatsOf, NOT_WATCHED } from '../../query/changes/caveats.js';
import { kindOfFile, pathOfFile } from '../../query/changes/changes.js';
import { factsOf } from '../../query/changes/facts.js';
import { changesOfTurns, type JudgedFile, type TurnChanges } from '../../query/changes/judge-turns.js';
import { append } from '../../text/lists.js';
import { excerpt } from '../../text/text.js';
import type { Item, Items, Subject } from './items.js';

/** What each turn did to the disk: its changes, its commands, and why there may be more. Patches are made on demand. */
export class ChangeItems {
  /** Each turn that has a change, a command or a caveat, followed by those. */
  readonly list: Item[] = [];
  count = 0;
  /** The sessions that have a turn without the disk. */
  readonly #unwatched = new Set<string | null>();
  readonly #items: Items;
  readonly #byId = new Map<string, Item>();
  readonly #ofTurns = new Map<Item, Item[]>();
  readonly #factsOfTurns = new Map<Item, Item>();
  readonly #reportedBy = new Map<number, Item[]>();
  /** The turns during which a call may have written files that no report names. */
  readonly #turnsOfWriters = new Map<number | null, Item[]>();

  constructor(items: Items, model?: RunModel) {
    this.#items = items;
    for (const work of model ? changesOfTurns(model) : []) {
      const turn = items.withFrame(work.turn.frame);
      if (turn) this.#addTurn(work, turn, items);
    }
  }

  withId(id: string): Item | undefined {
    return this.#byId.get(id);
  }

  factsUnder(turn: Item): Item | undefined {
    return this.#factsOfTurns.get(turn);
  }

  within(turn: Item): Item[] {
    return this.#ofTurns.get(turn) ?? [];
  }

  reportedBy(call: number): Item[] {
    return this.#reportedBy.get(call) ?? [];
  }

  /** The changes that no report explains, from while a call was at work. */
  possiblyCausedBy(call: number): Item[] {
    return (this.#turnsOfWriters.get(call) ?? [])
      .flatMap((turn) => this.within(turn))
      .filter(({ subject }) => subject.kind === 'change' && subject.file.verdict === 'disk-only');
  }

  /** What stands for an item in a list that lacks it: a call's first change, or a change's first call. */
  counterpartsOf({ subject }: Item): (Item | undefined)[] {
    if (subject.kind === 'change') return [this.#items.withId(`call-${subject.file.edits[0]?.evidence?.call.number}`)];
    return 'evidence' in subject ? this.reportedBy(subject.evidence.call.number).slice(0, 1) : [];
  }

  /** Says that the disk was not watched. That is said once, and not under each turn. */
  caveatOf(session: string | undefined): string | undefined {
    const isUnwatched = session === undefined ? this.#unwatched.size > 0 : this.#unwatched.has(session);
    return isUnwatched ? NOT_WATCHED : undefined;
  }

  #addTurn(work: TurnChanges, turn: Item, items: Items): void {
    const { frame, session } = turn;
    if (!work.disk) this.#unwatched.add(session);
    const add = (id: string, subject: Subject): Item => {
      const item = { id, subject, frame, session, parent: turn };
      this.#byId.set(id, item);
      return item;
    };
    const changes = work.files
      .filter((file) => kindOfFile(work, file))
      .map((file) => {
        // A path keeps a link good while a live turn gains more changes.
        const item = add(`change-${frame}-${pathOfFile(work, file)}`, { kind: 'change', work, file });
        for (const { evidence } of file.edits) if (evidence) append(this.#reportedBy, evidence.call.number, item);
        return Object.assign(item, { findings: findingsOf(work, file, items) });
      });
    // A command has the id of its call or its terminal, and so their details.
    const commands = work.commands.map((command): Item => {
      const owner = items.withId(`call-${command.call}`) ?? items.withFrame(command.frame);
      const { id = `frame-${command.frame}`, findings } = owner ?? {};
      const subject = { kind: 'command', work, command } as const;
      return {
        id,
        subject,
        frame: command.frame,
        session,
        parent: turn,
        findings,
        hasFailed: command.status === 'error',
      };
    });
    const caveats = (work.disk ? caveatsOf(work) : []).map((text, index) =>
      add(`caveat-${frame}-${index + 1}`, { kind: 'caveat', work, text }),
    );
    const own = [...caveats, ...changes, ...commands];
    this.count += changes.length;
    if (own.length > 0) this.#ofTurns.set(turn, own);
    if (own.length > 0) for (const item of [turn, ...own]) this.list.push(item);
    if (changes.length > 0) for (const { call } of work.writers) append(this.#turnsOfWriters, call, turn);
    if (caveats.length > 0 || factsOf(work).length > 0)
      this.#factsOfTurns.set(turn, add(`facts-${frame}`, { kind: 'facts', work }));
  }
}

/** One call may report several files, and each finding names the one that it is about. */
function findingsOf({ session }: TurnChanges, { fault, path }: JudgedFile, items: Items): Item['findings'] {
  if (!fault || fault.doubt !== undefined) return undefined;
  const name = ` ${excerpt(relativePath(session.cwd, path))} `;
  const ofCall = items.withId(`call-${fault.evidence?.call.number}`)?.findings;
  return ofCall?.filter(({ rule, message }) => rule === fault.rule && message.includes(name));
}
