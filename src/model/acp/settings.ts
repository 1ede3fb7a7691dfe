import type { SessionConfigOption } from '@agentclientprotocol/sdk';
import { asNumber, asObject, asObjects, asString, type JsonObject, spell } from '../../text/json.js';
import type { Session, Turn } from '../session.js';
import { entryAt, type Moment } from './moment.js';

/** Follows the mode, config options and usage of one session on one connection. */
export class Settings {
  /** The frame of each turn's last cost. */
  readonly costFrames = new Map<Turn, number>();
  /** The turns whose last cost has no amount that is a number from zero up. */
  readonly unreadableCosts = new Set<Turn>();
  /** How much more a turn cost, if its agent began to count from nothing when it opened the session again. */
  readonly possibleCosts = new Map<Turn, number>();
  readonly #session: Session;
  /** How many turns the session had when it was opened, until a cost has come since. */
  #turnsAtOpening: number | undefined;
  /** What the session had cost before its agent began to count from nothing again. */
  #earlierCost = 0;

  constructor(session: Session) {
    this.#session = session;
    this.opened();
  }

  opened(): void {
    this.#turnsAtOpening = this.#session.turns.length;
  }

  /** Takes the result of a request that opens a session or sets an option, or an update of either. */
  observe(fields: JsonObject, moment: Moment): void {
    const mode = asString(fields.currentModeId ?? asObject(fields.modes).currentModeId);
    if (mode !== undefined) this.setMode(mode, moment);
    if (!Array.isArray(fields.configOptions)) return;

    const before = new Map(this.#session.configOptions.map((option) => [configIdOf(option), option.currentValue]));
    this.#session.configOptions = asObjects(fields.configOptions) as SessionConfigOption[];
    for (const option of this.#session.configOptions) {
      const { category, currentValue } = option;
      const id = configIdOf(option);
      if (category === 'mode' && typeof currentValue === 'string') this.setMode(currentValue, moment);
      else if (before.has(id) && before.get(id) !== currentValue) this.#changed(id, currentValue, moment);
    }
  }

  setMode(mode: string, moment: Moment): void {
    const before = this.#session.mode;
    this.#session.mode = mode;
    if (mode !== before && (before !== null || moment.turn)) this.#changed('mode', mode, moment);
  }

  /** Cost is cumulative and occupancy is a level, so each update replaces the last. */
  usage(update: JsonObject, { turn, replayed, frame }: Moment): void {
    const session = this.#session;
    const [used, size] = [asNumber(update.used), asNumber(update.size)];
    if (used !== undefined && size !== undefined) session.context = { used, size };

    const given = asNumber(asObject(update.cost).amount);
    // A price below zero stands for one that is not known.
    const amount = given !== undefined && given >= 0 ? given : undefined;
    const currency = asString(asObject(update.cost).currency) ?? '';
    const before = session.cost?.amount ?? 0;
    // An agent may give the cost just after the turn has ended.
    const charged = replayed ? undefined : (turn ?? session.turns.at(-1));
    if (charged && update.cost && amount === undefined) this.unreadableCosts.add(charged);
    if (amount === undefined || (replayed && amount < before)) return;
    if (this.#earlierCost + amount < before) this.#earlierCost = before;
    session.cost = { amount: this.#earlierCost + amount, currency };

    // A figure from before any new turn shows whether the count went on. A later one that is no lower does not.
    if (charged && charged.number > (this.#turnsAtOpening ?? charged.number))
      this.possibleCosts.set(charged, before - this.#earlierCost);
    this.#turnsAtOpening = undefined;
    if (!charged) return;
    this.costFrames.set(charged, frame.number);
    this.unreadableCosts.delete(charged);
    charged.cost = { amount: (charged.cost?.amount ?? 0) + session.cost.amount - before, currency };
  }

  #changed(name: string, value: unknown, moment: Moment): void {
    this.#session.entries.push({ kind: 'setting', ...entryAt(moment, {}), name, value });
  }
}

/** ACP v1 calls it `id`, and v2 `configId`. */
export function configIdOf({ id, configId }: { id?: unknown; configId?: unknown }): string {
  return spell(configId ?? id);
}
