// OpenAI's Chat Completions API.
export const tools = (body) => (body.tools ?? []).map((tool) => tool.function);

export const results = ({ messages }) =>
  messages.filter(({ role }) => role === 'tool').map(({ tool_call_id: id, content }) => ({ id, output: content }));

export function respond({ text, calls }) {
  const chunk = (choice) => ({
    id: 'reply',
    object: 'chat.completion.chunk',
    created: 0,
    model: 'scripted',
    choices: [{ index: 0, ...choice }],
  });
  const toolCalls = calls?.map(({ id, name, arguments: args }, index) => ({
    index,
    id,
    type: 'function',
    function: { name, arguments: JSON.stringify(args) },
  }));
  const usage = { prompt_tokens: 10, completion_tokens: 5, total_tokens: 15 };
  return {
    events: [
      chunk({ delta: { role: 'assistant', content: text, tool_calls: toolCalls } }),
      { ...chunk({ delta: {}, finish_reason: calls ? 'tool_calls' : 'stop' }), usage },
      '[DONE]',
    ],
  };
}
