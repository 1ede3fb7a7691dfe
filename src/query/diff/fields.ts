import type { CallEvidence } from '../../model/run.js';
import type { ToolCallEntry } from '../../model/session.js';
import { asObject, type JsonObject } from '../../text/json.js';

/** What is compared of a call. */
export function fieldsOf(evidence: CallEvidence): JsonObject {
  const { call, report } = evidence;
  const { status, error, verdict } = call;
  // A report's input may be no object, such as a patch. With none at all, only its title says what was asked.
  const input = call.arguments ?? report?.rawInput ?? null;
  const title = input === null ? { title: report?.title } : {};
  return { arguments: input, ...title, status, result: resultOf(evidence), error, verdict };
}

/** Without `_meta`, which holds traces and versions, and without defaults that only some revisions spell out. */
function resultOf({ call: { wire, result, reported, status }, report }: CallEvidence): JsonObject | null {
  if (wire)
    return result && { ...result, _meta: undefined, resultType: undefined, isError: result.isError || undefined };
  return report && (status === 'success' || status === 'error') ? reportedResult(report, reported?.text) : null;
}

/** The raw output repeats the content, with times and ids, so it counts only where there is nothing else. */
function reportedResult({ content, rawOutput }: ToolCallEntry, text: string | null | undefined): JsonObject {
  const diffs = content.filter((block) => asObject(block).type === 'diff').map(withoutMeta);
  if (diffs.length > 0) return { text, diffs };
  return text ? { text } : { text, output: rawOutput ?? undefined };
}

function withoutMeta(block: unknown): JsonObject {
  return { ...asObject(block), _meta: undefined };
}
