import { asObject, asObjects, isObject, spell } from '../../../text/json.js';
import { type Api, latestOf, TOKENS, toolOf } from './api.js';

/** Google's generateContent API. */
export const GENERATE_CONTENT: Api = {
  path: /:(?:streamG|g)enerateContent$/,
  read(body) {
    const contents = asObjects(body.contents);
    return {
      tools: asObjects(body.tools).flatMap((group) => asObjects(group.functionDeclarations).map(toolOf)),
      results: contents
        .flatMap(({ parts }) => asObjects(parts))
        .flatMap(({ functionResponse: result }) => {
          if (!isObject(result)) return [];
          const { output, error } = asObject(result.response);
          return { id: String(result.id), text: spell(output ?? error ?? result.response) };
        }),
      latest: latestOf(contents, ({ role }) => role === 'model', 'parts'),
    };
  },
  write({ text, calls }) {
    const parts = calls?.map(({ id, name, arguments: args }) => ({ functionCall: { id, name, args } })) ?? [{ text }];
    const whole = {
      candidates: [{ content: { role: 'model', parts }, finishReason: 'STOP' }],
      usageMetadata: {
        promptTokenCount: TOKENS.input,
        candidatesTokenCount: TOKENS.output,
        totalTokenCount: TOKENS.total,
      },
    };
    return { whole, events: [whole] };
  },
};
