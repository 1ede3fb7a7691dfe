import { hasMask } from '../../../model/masks.js';
import { excerpt } from '../../../text/text.js';
import type { Fault, Rule } from '../rule.js';
import type { Validated } from '../tool-schemas.js';

export const toolSchemaMismatch = {
  id: 'tool-schema-mismatch',
  level: 'warning',
  explanation: "Arguments or structured content break the tool's schema, or a whole list lacks the tool.",
  sections: { mcp: 'server/tools#tool' },
  *test({ calls, schemas }) {
    const values: (Validated & { at: (problem: string) => Fault })[] = [];
    for (const { call, wire } of calls) {
      if (!wire || (wire.masked && hasMask(wire.tool))) continue;
      const faultAt =
        (frame: number | null) =>
        (problem: string): Fault => ({
          message: `${excerpt(call.tool, 60)}: ${problem}`,
          frame,
          connection: call.wire?.connection ?? null,
          call: call.number,
        });
      const [inRequest, inResult] = [faultAt(wire.frames[0]), faultAt(wire.endFrame)];
      const { definition, result, listing } = wire;
      if (listing?.unlisted) yield inRequest('its server did not list such a tool');
      if (listing?.changed) continue;
      values.push({ schema: definition?.inputSchema, owner: wire, key: 'arguments', at: inRequest });
      if (wire.status !== 'success' || !result || !definition?.outputSchema) continue;
      if (result.structuredContent === undefined)
        yield inResult('it has an outputSchema, and its result no structuredContent');
      else values.push({ schema: definition.outputSchema, owner: result, key: 'structuredContent', at: inResult });
    }
    for (const [{ at }, problem] of schemas.problemsOf(values)) yield at(problem);
  },
} as const satisfies Rule;
