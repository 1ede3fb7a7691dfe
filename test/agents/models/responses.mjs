// OpenAI's Responses API. Tools may come in namespaces, and a call then names its namespace.
import { randomUUID } from 'node:crypto';

export const tools = (body) =>
  (body.tools ?? []).flatMap(({ type, name = type, tools: members }) =>
    type === 'namespace' ? members.map((member) => ({ name: member.name, namespace: name })) : [{ name }],
  );

export const results = ({ input }) =>
  input.filter(({ type }) => type === 'function_call_output').map(({ call_id: id, output }) => ({ id, output }));

function textEvents(text) {
  const item = { type: 'message', id: `msg_${randomUUID()}`, role: 'assistant', content: [] };
  return [
    { type: 'response.output_item.added', item },
    { type: 'response.output_text.delta', item_id: item.id, delta: text },
    { type: 'response.output_item.done', item: { ...item, content: [{ type: 'output_text', text }] } },
  ];
}

const callEvent = ({ id, name, namespace, arguments: args }) => ({
  type: 'response.output_item.done',
  item: { type: 'function_call', call_id: id, name, namespace, arguments: JSON.stringify(args) },
});

export function respond({ text, calls }) {
  const id = `resp_${randomUUID()}`;
  const usage = { input_tokens: 10, output_tokens: 5, total_tokens: 15 };
  return {
    events: [
      { type: 'response.created', response: { id } },
      ...(calls?.map(callEvent) ?? textEvents(text)),
      { type: 'response.completed', response: { id, usage } },
    ],
  };
}
