import { hasMask } from '../../../model/masks.js';
import { asObject, spell } from '../../../text/json.js';
import { excerpt } from '../../../text/text.js';
import { STATELESS } from '../mcp-schema.js';
import { quote, toolsIn } from '../message.js';
import type { Rule } from '../rule.js';

/** What the extension for tasks asks of each status. */
const NEEDS = new Map([
  ['completed', 'result'],
  ['failed', 'error'],
  ['input_required', 'inputRequests'],
]);

export const invalidTask = {
  id: 'invalid-task',
  level: 'warning',
  explanation: "A task left a final status or lacks what its status needs, or a call ignored its tool's `taskSupport`.",
  sections: { mcp: '2025-11-25/basic/utilities/tasks#task-status-lifecycle' },
  needsEveryFrame: true,
  watchMessages() {
    const support = new Map<unknown, unknown>();
    const endings = new Map<string, { status: string; frame: number }>();
    return function* (message) {
      const { kind, method, params, result, revision, fromClient, frame, step } = message;
      if (revision < '2025-11-25') return;
      if (method === 'notifications/tools/list_changed') support.clear();
      for (const { name, execution } of toolsIn(message))
        support.set(name, asObject(execution).taskSupport ?? 'forbidden');
      if (
        revision < STATELESS &&
        kind === 'request' &&
        method === 'tools/call' &&
        support.get(params.name) === (params.task ? 'forbidden' : 'required')
      ) {
        const words = `the client called ${excerpt(spell(params.name), 60)} ${params.task ? 'as' : 'without'} a task, though its taskSupport is ${spell(support.get(params.name))}`;
        yield { message: words, section: '2025-11-25/basic/utilities/tasks#tool-level-negotiation' };
      }

      const task = method.startsWith('notifications/tasks') ? params : /^tasks\/(get|cancel)$/.test(method) && result;
      if (!task || typeof task.status !== 'string' || hasMask(spell(task.taskId))) return;
      const { status, taskId } = task;
      const key = `${fromClient} ${spell(taskId)}`;
      const ending = endings.get(key);
      // The answer to a poll that was under way may be older than the end.
      if (ending && ending.status !== status && ending.frame < (step.exchange?.frame ?? 0))
        yield `task ${quote(taskId)} went from ${ending.status} to ${excerpt(status, 40)}; a final status must not change`;
      if (!ending && /^(completed|failed|cancelled)$/.test(status)) endings.set(key, { status, frame: frame.number });
      const needed = revision >= STATELESS && method === 'tasks/get' ? NEEDS.get(status) : undefined;
      if (needed && task[needed] === undefined)
        yield `task ${quote(taskId)} is ${status}, and must then have ${needed}`;
    };
  },
} as const satisfies Rule;
