// A scripted model on loopback. It follows the plan, in the dialect of one API:
//   tools(body)     the tools on offer, each with a `name`
//   results(body)   the tool results so far, each with `id` and `output`
//   respond(reply, url)   `{ events }` to stream or `{ json }`, for a reply of `{ text }` or `{ calls }`
import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { callId, PLAN, TOOL } from '../plan.mjs';

function replyTo(request, body, { api, read, search }, workspace) {
  const turn = PLAN.findLast(({ prompt }) => request.includes(prompt));
  const tools = api.tools(body);
  // Agents also ask for titles, summaries and who speaks next, with no tools on offer.
  if (!turn || tools.length === 0) return { text: '{}' };

  const results = api.results(body);
  const quote = tools.find(({ name }) => name.endsWith(TOOL));
  const wanted = turn.reads
    ? [read(join(workspace, turn.reads.name))]
    : turn.quotes.map((call) => ({ ...quote, arguments: call.arguments }));
  const calls = wanted.map((call, index) => ({ ...call, id: callId(turn, index) }));
  const answered = results.filter((result) => calls.some(({ id }) => result.id?.endsWith(id)));
  if (answered.length > 0) return { text: `The tools said: ${JSON.stringify(answered.map(({ output }) => output))}` };
  if (turn.reads || quote) return { calls };

  const id = `${callId(turn, 0)}_search`;
  if (search && !results.some((result) => result.id === id)) return { calls: [{ ...search(TOOL), id }] };
  return { text: `${TOOL} is not among ${tools.map(({ name }) => name).join(', ')}` };
}

/** Returns its address. */
export async function startModel(agent, workspace) {
  const server = createServer(async (request, response) => {
    const source = await text(request);
    if (request.method !== 'POST') return response.writeHead(404).end();
    const body = JSON.parse(source);
    const { events, json } = agent.api.respond(replyTo(source, body, agent, workspace), request.url);
    response.setHeader('content-type', events ? 'text/event-stream' : 'application/json');
    response.end(events ? events.map(serverSentEvent).join('') : JSON.stringify(json));
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return `http://127.0.0.1:${server.address().port}`;
}

function serverSentEvent(event) {
  const data = typeof event === 'string' ? event : JSON.stringify(event);
  return `${event.type ? `event: ${event.type}\n` : ''}data: ${data}\n\n`;
}
