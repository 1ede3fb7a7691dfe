import { randomUUID } from 'node:crypto';
import { asObjects, stringifyJson } from '../../../text/json.js';
import { type Api, latestOf, TOKENS, textOfContent, toolOf } from './api.js';

/** OpenAI's Responses API. Tools may come in namespaces, and a call then names its namespace. */
export const RESPONSES: Api = {
  path: /\/responses$/,
  read(body) {
    const input = typeof body.input === 'string' ? [{ role: 'user', content: body.input }] : asObjects(body.input);
    return {
      tools: asObjects(body.tools).flatMap((tool) =>
        tool.type === 'namespace'
          ? asObjects(tool.tools).map((member) => ({ ...toolOf(member), namespace: String(tool.name) }))
          : toolOf(tool),
      ),
      results: asObjects(input)
        .filter(({ type }) => type === 'function_call_output')
        .map(({ call_id, output }) => ({ id: String(call_id), text: textOfContent(output) })),
      latest: latestOf(input, ({ role, type }) => role === 'assistant' || type === 'function_call'),
    };
  },
  write({ text, calls }) {
    const message = { type: 'message', id: `msg_${randomUUID()}`, role: 'assistant', content: [] };
    const output = calls?.map(({ id, name, namespace, arguments: given }) => ({
      type: 'function_call',
      call_id: id,
      name,
      namespace,
      arguments: stringifyJson(given),
    })) ?? [{ ...message, content: [{ type: 'output_text', text, annotations: [] }] }];
    const usage = { input_tokens: TOKENS.input, output_tokens: TOKENS.output, total_tokens: TOKENS.total };
    const response = { id: `resp_${randomUUID()}`, object: 'response', created_at: 0, model: 'scripted' };
    const whole = { ...response, status: 'completed', output, usage };
    const delta = { type: 'response.output_text.delta', item_id: message.id, output_index: 0, content_index: 0 };
    return {
      whole,
      events: [
        { type: 'response.created', response: { ...response, output: [] } },
        ...output.flatMap((item, output_index) => [
          { type: 'response.output_item.added', output_index, item: calls ? item : message },
          ...(calls ? [] : [{ ...delta, delta: text }]),
          { type: 'response.output_item.done', output_index, item },
        ]),
        { type: 'response.completed', response: whole },
      ],
    };
  },
};
