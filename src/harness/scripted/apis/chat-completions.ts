import { randomUUID } from 'node:crypto';
import { asObjects, stringifyJson } from '../../../text/json.js';
import { type Api, latestOf, TOKENS, textOfContent, toolOf } from './api.js';

/** OpenAI's Chat Completions API. */
export const CHAT_COMPLETIONS: Api = {
  path: /\/chat\/completions$/,
  read(body) {
    const messages = asObjects(body.messages);
    return {
      tools: asObjects(body.tools).map((tool) => toolOf(tool.function ?? tool)),
      results: messages
        .filter(({ role }) => role === 'tool')
        .map(({ tool_call_id, content }) => ({ id: String(tool_call_id), text: textOfContent(content) })),
      latest: latestOf(messages, ({ role }) => role === 'assistant'),
    };
  },
  write({ text, calls }) {
    const toolCalls = calls?.map(({ id, name, arguments: given }, index) => ({
      index,
      id,
      type: 'function',
      function: { name, arguments: stringifyJson(given) },
    }));
    const message = { role: 'assistant', content: text ?? null, tool_calls: toolCalls };
    const ending = { index: 0, finish_reason: calls ? 'tool_calls' : 'stop' };
    const usage = { prompt_tokens: TOKENS.input, completion_tokens: TOKENS.output, total_tokens: TOKENS.total };
    const chunk = { id: `chatcmpl-${randomUUID()}`, object: 'chat.completion.chunk', created: 0, model: 'scripted' };
    return {
      whole: { ...chunk, object: 'chat.completion', choices: [{ ...ending, message }], usage },
      events: [
        { ...chunk, choices: [{ index: 0, delta: message }] },
        { ...chunk, choices: [{ ...ending, delta: {} }], usage },
        '[DONE]',
      ],
    };
  },
};
