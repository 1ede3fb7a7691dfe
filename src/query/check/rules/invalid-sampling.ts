import { asObject, asObjects, type JsonObject } from '../../../text/json.js';
import { quote } from '../message.js';
import type { Rule } from '../rule.js';

export const invalidSampling = {
  id: 'invalid-sampling',
  level: 'warning',
  explanation:
    "A request for sampling mixes tools' results with other content, or leaves a tool's use without its result.",
  sections: { mcp: '2025-11-25/client/sampling#message-content-constraints' },
  watchMessages: () =>
    function* ({ kind, method, params, result, revision }) {
      if (revision < '2025-11-25') return;
      const requests =
        kind === 'request' ? [{ method, params }] : asObjects(Object.values(asObject(result?.inputRequests)));
      for (const request of requests)
        if (request.method === 'sampling/createMessage')
          yield* problemsOf(asObjects(asObject(request.params).messages));
    },
} as const satisfies Rule;

function* problemsOf(messages: JsonObject[]): Iterable<string> {
  const contents = messages.map(({ content }) => asObjects([content].flat()));
  for (const [index, blocks] of contents.entries()) {
    const other = blocks.find(({ type }) => type !== 'tool_result');
    if (other && blocks.some(({ type }) => type === 'tool_result'))
      yield `message ${index} for sampling has ${quote(other.type)} beside a tool_result; it must then have only such results`;
    const answered = new Set(contents[index + 1]?.map(({ toolUseId }) => toolUseId));
    for (const { type, id } of blocks)
      if (type === 'tool_use' && !answered.has(id))
        yield `message ${index} for sampling has the tool_use ${quote(id)}; the next must have its tool_result`;
  }
}
