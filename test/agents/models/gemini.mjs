// Google's generateContent API.
export const tools = (body) => (body.tools ?? []).flatMap((group) => group.functionDeclarations ?? []);

export const results = ({ contents }) =>
  contents
    .flatMap(({ parts }) => parts)
    .flatMap(({ functionResponse: result }) => (result ? [{ id: result.id, output: result.response }] : []));

export function respond({ text, calls }, url) {
  if (url.includes(':countTokens')) return { json: { totalTokens: 10 } };
  const parts = calls?.map(({ id, name, arguments: args }) => ({ functionCall: { id, name, args } })) ?? [{ text }];
  const json = {
    candidates: [{ content: { role: 'model', parts }, finishReason: 'STOP' }],
    usageMetadata: { promptTokenCount: 10, candidatesTokenCount: 5, totalTokenCount: 15 },
  };
  return url.includes(':streamGenerateContent') ? { events: [json] } : { json };
}
