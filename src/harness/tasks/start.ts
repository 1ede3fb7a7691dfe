import { setMaxListeners } from 'node:events';
import { isIPv6 } from 'node:net';
import * as z from 'zod/mini';
import { NAME, OBJECT, validateOptions } from '../../query/options.js';
import { TAP_OPTIONS, tapHttpServer } from '../../query/tap-process.js';
import { messageOf, TapsError } from '../../text/errors.js';
import { TaskList } from './task-list.js';
import { mockTool, taskTools } from './tools.js';
import type { Mock, MockFunction, MockTool, TaskServer, TaskServerOptions } from './types.js';
import { startUpstream } from './upstream.js';
import { waitForAllCompleted } from './wait.js';

const SERVER_OPTIONS = {
  tasks: z.array(z.unknown(), 'must be an array'),
  tools: OBJECT,
  host: NAME,
  port: z.int('must be a number from 0 to 65535').check(z.gte(0), z.lte(65_535)),
  ...TAP_OPTIONS,
};

export async function start<Tool extends string>(options: TaskServerOptions<Tool>): Promise<TaskServer<Tool>> {
  validateOptions('task server options', options, SERVER_OPTIONS);
  const { tasks: given = [], tools = {}, host = '127.0.0.1', port = 0, name = 'tasks', ...recording } = options;
  const tasks = new TaskList().setMaxListeners(0);
  for (const task of given) tasks.add(task);
  const mocks = Object.entries<MockFunction | MockTool>(tools).map(([tool, given]) => mockTool(tool, given));

  const closing = new AbortController();
  setMaxListeners(0, closing.signal);
  const upstream = await startUpstream(name, [...taskTools(tasks), ...mocks.map(({ served }) => served)]);
  const listen = `${isIPv6(host) ? `[${host}]` : host}:${port}`;
  const tap = await tapHttpServer(upstream.url, { ...recording, name, listen }).catch(async (cause: unknown) => {
    await upstream.close();
    throw new TapsError('CANNOT_LISTEN', messageOf(cause), { cause });
  });
  // An agent that was waiting is served only after the caller's next lines, which may add a task or make a mock fail.
  setImmediate(upstream.open);

  let closed: Promise<void> | undefined;
  return {
    url: tap.url,
    db: tap.db,
    tools: Object.fromEntries<Mock>(mocks.map(({ mock, served }) => [served.name, mock])) as Record<Tool, Mock>,
    addTask: (task) => tasks.add(task),
    tasks: () => tasks.all(),
    waitForAllCompleted: (wait = {}) => waitForAllCompleted({ tasks, tap, closed: closing.signal }, wait),
    run: tap.run,
    remove: tap.remove,
    close() {
      closing.abort();
      closed ??= tap.close().then(upstream.close);
      return closed;
    },
  };
}
