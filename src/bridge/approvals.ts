import type { PermissionAnswer, PermissionCallback, PermissionRequest } from '../harness/permissions.js';
import { TapsError } from '../text/errors.js';
import { excerpt } from '../text/text.js';

export interface PendingApproval extends Omit<PermissionRequest, 'sessionId' | 'options'> {
  requestId: string;
  options: { optionIndex: number; name: string; kind: string }[];
}

/** Holds an agent's permission requests until the bridge's client answers them. */
export class Approvals {
  /** Ids count across agents, so that a late answer never fits the request of one that took the same id. */
  static #count = 0;
  readonly #held = new Map<string, { request: PermissionRequest; answer(answer: PermissionAnswer): void }>();
  readonly #changed: () => void;

  constructor(changed: () => void) {
    this.#changed = changed;
  }

  readonly hold: PermissionCallback = (request, signal) =>
    new Promise((answer) => {
      const id = `request-${++Approvals.#count}`;
      this.#held.set(id, { request, answer });
      signal.addEventListener('abort', () => this.#held.delete(id));
      this.#changed();
    });

  list(): PendingApproval[] {
    return [...this.#held].map(([requestId, { request }]) => {
      const { sessionId: _, options, ...subject } = request;
      return {
        requestId,
        ...subject,
        options: options.map(({ name, kind }, optionIndex) => ({ optionIndex, name, kind })),
      };
    });
  }

  answer(requestId: string, action: 'approve' | 'deny', optionIndex: number | undefined): void {
    const held = this.#held.get(requestId);
    if (!held) {
      const pending = [...this.#held.keys()].join(', ') || 'none';
      throw new TapsError('USAGE', `No request ${excerpt(requestId)} is pending. Pending: ${pending}.`);
    }
    const { options } = held.request;
    const fitting = options.filter(({ kind }) => kind.startsWith(action === 'approve' ? 'allow' : 'reject'));
    const chosen = optionIndex === undefined ? undefined : options[optionIndex];
    // A denial needs no option: it can always be a cancel.
    const fits =
      optionIndex === undefined ? action === 'deny' || fitting.length > 0 : chosen && fitting.includes(chosen);
    if (!fits) {
      const indexes = fitting.map((option) => options.indexOf(option)).join(', ') || 'none';
      throw new TapsError('USAGE', `That would not ${action} the request. The optionIndex values that do: ${indexes}.`);
    }
    this.#held.delete(requestId);
    held.answer(chosen ? { optionId: chosen.optionId } : action === 'approve');
  }
}
