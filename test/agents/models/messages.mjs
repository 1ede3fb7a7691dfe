// Anthropic's Messages API.
import { randomUUID } from 'node:crypto';

export const tools = (body) => body.tools ?? [];

export const results = ({ messages }) =>
  messages
    .flatMap(({ content }) => content)
    .filter(({ type }) => type === 'tool_result')
    .map(({ tool_use_id: id, content }) => ({ id, output: content }));

export function respond({ text, calls }, url) {
  if (url.includes('count_tokens')) return { json: { input_tokens: 10 } };
  const blocks = calls?.map(({ id, name, arguments: args }) => [
    { type: 'tool_use', id, name, input: {} },
    { type: 'input_json_delta', partial_json: JSON.stringify(args) },
  ]) ?? [
    [
      { type: 'text', text: '' },
      { type: 'text_delta', text },
    ],
  ];
  const usage = { input_tokens: 10, output_tokens: 5 };
  const message = {
    id: `msg_${randomUUID()}`,
    type: 'message',
    role: 'assistant',
    model: 'scripted',
    content: [],
    usage,
  };
  return {
    events: [
      { type: 'message_start', message },
      ...blocks.flatMap(([block, delta], index) => [
        { type: 'content_block_start', index, content_block: block },
        { type: 'content_block_delta', index, delta },
        { type: 'content_block_stop', index },
      ]),
      { type: 'message_delta', delta: { stop_reason: calls ? 'tool_use' : 'end_turn' }, usage },
      { type: 'message_stop' },
    ],
  };
}
