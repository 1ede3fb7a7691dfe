// A scripted stand-in for the Gemini API: it asks for one quote, then repeats the tool's answer.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

function reply({ contents = [], tools = [] }) {
  const answer = contents.at(-1)?.parts.find((part) => part.functionResponse)?.functionResponse;
  if (answer) return { text: `The tool said: ${JSON.stringify(answer.response)}` };
  const tool = tools
    .flatMap((group) => group.functionDeclarations ?? [])
    .find(({ name }) => name.includes('shipping_quote'));
  return tool ? { functionCall: { name: tool.name, args: { weight_kg: 2, zone: 'local' } } } : { text: '{}' };
}

/** Listens on loopback, and returns its address. */
export async function startGeminiModel() {
  const server = createServer(async (request, response) => {
    const body = JSON.parse((await text(request)) || '{}');
    const generated = JSON.stringify({
      candidates: [{ content: { role: 'model', parts: [reply(body)] }, finishReason: 'STOP' }],
      usageMetadata: { promptTokenCount: 10, candidatesTokenCount: 5, totalTokenCount: 15 },
    });
    const streamed = request.url.includes(':streamGenerateContent');
    response.setHeader('content-type', streamed ? 'text/event-stream' : 'application/json');
    if (streamed) response.end(`data: ${generated}\n\n`);
    else response.end(request.url.includes(':countTokens') ? '{"totalTokens":10}' : generated);
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return `http://127.0.0.1:${server.address().port}`;
}
