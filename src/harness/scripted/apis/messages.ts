import { randomUUID } from 'node:crypto';
import { asObjects, stringifyJson } from '../../../text/json.js';
import { type Api, latestOf, TOKENS, textOfContent, toolOf } from './api.js';

/** Anthropic's Messages API. */
export const MESSAGES: Api = {
  path: /\/messages$/,
  read(body) {
    const messages = asObjects(body.messages);
    return {
      tools: asObjects(body.tools).map(toolOf),
      results: messages
        .flatMap(({ content }) => asObjects(content))
        .filter(({ type }) => type === 'tool_result')
        .map(({ tool_use_id, content }) => ({ id: String(tool_use_id), text: textOfContent(content) })),
      latest: latestOf(messages, ({ role }) => role === 'assistant'),
    };
  },
  write({ text, calls }) {
    const blocks = calls?.map(({ id, name, arguments: input }) => ({
      whole: { type: 'tool_use', id, name, input },
      start: { type: 'tool_use', id, name, input: {} },
      delta: { type: 'input_json_delta', partial_json: stringifyJson(input) },
    })) ?? [{ whole: { type: 'text', text }, start: { type: 'text', text: '' }, delta: { type: 'text_delta', text } }];
    const usage = { input_tokens: TOKENS.input, output_tokens: TOKENS.output };
    const message = { id: `msg_${randomUUID()}`, type: 'message', role: 'assistant', model: 'scripted', usage };
    const ending = { stop_reason: calls ? 'tool_use' : 'end_turn' };
    return {
      whole: { ...message, ...ending, content: blocks.map(({ whole }) => whole) },
      events: [
        { type: 'message_start', message: { ...message, content: [] } },
        ...blocks.flatMap(({ start, delta }, index) => [
          { type: 'content_block_start', index, content_block: start },
          { type: 'content_block_delta', index, delta },
          { type: 'content_block_stop', index },
        ]),
        { type: 'message_delta', delta: ending, usage },
        { type: 'message_stop' },
      ],
    };
  },
};
