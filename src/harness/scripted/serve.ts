import type { ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import { type HttpServer, sendText, startHttpServer } from '../../os/web/http-server.js';
import { attempt } from '../../text/errors.js';
import { isObject, type JsonObject, parseJson, stringifyJson } from '../../text/json.js';
import { type ModelRequest, type Reply, TOKENS } from './apis/api.js';
import { CHAT_COMPLETIONS } from './apis/chat-completions.js';
import { GENERATE_CONTENT } from './apis/generate-content.js';
import { MESSAGES } from './apis/messages.js';
import { RESPONSES } from './apis/responses.js';

const APIS = [MESSAGES, RESPONSES, CHAT_COMPLETIONS, GENERATE_CONTENT];
const NAME = 'scripted model';

/** Serves every API on loopback. The path of a request says which one the agent speaks. */
export function serveModel(replyTo: (request: ModelRequest) => Reply): Promise<HttpServer> {
  return startHttpServer({ name: NAME }, async (request, response) => {
    const [path = ''] = (request.url ?? '').split('?');
    const source = await text(request);
    if (/(?:\/count_tokens|:countTokens)$/.test(path))
      return sendJson(response, { input_tokens: TOKENS.input, totalTokens: TOKENS.input });
    const api = APIS.find((candidate) => candidate.path.test(path));
    if (!api || request.method !== 'POST') return sendText(response, 404, `${NAME}: no API has this path`);
    const body = attempt(() => parseJson(source));
    if (!isObject(body)) return sendText(response, 400, `${NAME}: the body is no JSON object`);

    const { events, whole } = api.write(replyTo(api.read(body)));
    if (body.stream !== true && !path.includes(':stream')) return sendJson(response, whole);
    response.writeHead(200, { 'Content-Type': 'text/event-stream' }).end(events.map(eventOf).join(''));
  });
}

function sendJson(response: ServerResponse, body: JsonObject): void {
  response.writeHead(200, { 'Content-Type': 'application/json' }).end(stringifyJson(body));
}

function eventOf(event: JsonObject | string): string {
  if (typeof event === 'string') return `data: ${event}\n\n`;
  return `${event.type ? `event: ${event.type}\n` : ''}data: ${stringifyJson(event)}\n\n`;
}
