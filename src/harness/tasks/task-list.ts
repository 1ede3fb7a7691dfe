import { EventEmitter } from 'node:events';
import { NAME, OptionError, validateOptions } from '../../query/options.js';
import { excerptJson } from '../../text/json.js';
import { excerpt } from '../../text/text.js';
import type { NewTask, Task } from './types.js';

/** The tasks and their states. A failure is final, and outranks an earlier claim of completion. */
export class TaskList extends EventEmitter<{ change: [] }> {
  readonly #tasks = new Map<string, Task>();

  all(): Task[] {
    return [...this.#tasks.values()].map((task) => ({ ...task }));
  }

  add(given: NewTask): Task {
    const fields = typeof given === 'string' ? { description: given } : given;
    validateOptions('task', fields, { id: NAME, description: NAME });
    const { id = this.#freeId(), description } = fields;
    if (description === undefined) throw new OptionError('task', 'it has no description');
    if (this.#tasks.has(id)) throw new OptionError('task', `there is already one with id ${excerptJson(id)}`);
    return this.#put({ id, description, status: 'open' });
  }

  complete(id: string, result?: string): Task {
    const task = this.#find(id);
    if (task.status === 'failed') throw new Error(`Task ${id} was marked as failed, which is final.`);
    if (task.status === 'completed') return { ...task };
    return this.#put({ ...task, status: 'completed', ...(result !== undefined && { result }) });
  }

  fail(id: string, reason?: string): Task {
    const task = this.#find(id);
    if (task.status === 'failed') return { ...task };
    return this.#put({ id, description: task.description, status: 'failed', ...(reason !== undefined && { reason }) });
  }

  #find(id: string): Task {
    const task = this.#tasks.get(id);
    if (task) return task;
    const ids = [...this.#tasks.keys()].join(', ');
    throw new Error(
      `There is no task ${excerptJson(id)}. ${ids ? `The ids are ${excerpt(ids, 400)}.` : 'There is none yet.'}`,
    );
  }

  #put(task: Task): Task {
    this.#tasks.set(task.id, task);
    this.emit('change');
    return { ...task };
  }

  #freeId(): string {
    let number = this.#tasks.size + 1;
    while (this.#tasks.has(String(number))) number++;
    return String(number);
  }
}
