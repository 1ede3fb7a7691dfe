// The fold of what an agent told its scripted model: the tools as offered, and each result as fed back.
import type { Observation } from '../protocol/frame.js';
import { asObject, asString, canonicalJson, type JsonObject } from '../text/json.js';
import { append } from '../text/lists.js';
import type { CallEvidence } from './join/evidence.js';
import { fullNameOf, type OfferedTool } from './model-side.js';
import { noteIn } from './notes.js';

/** The tools that a scripted model was offered, each once for each way in which it was described. */
export function offeredTools(observations: Observation[] = []): OfferedTool[] {
  return observations
    .map(noteIn)
    .filter(({ type }) => type === 'tool')
    .map(({ name, namespace, description, schema = null }) => ({
      name: asString(name) ?? '',
      ...(typeof namespace === 'string' && { namespace }),
      description: asString(description) ?? null,
      schema,
    }));
}

/** Gives each call its model's side, where the model's call is that one for certain. */
export function joinModelSides(calls: CallEvidence[], observations: Observation[] = []): void {
  const byAgent = new Map<string, Observation[]>();
  for (const observation of observations) append(byAgent, observation.connection, observation);
  for (const [agent, own] of byAgent) {
    const tools = offeredTools(own);
    const asked = own.map(noteIn).filter(({ type }) => type === 'call');
    const served = calls.filter(({ reportedOn, server }) => (reportedOn ?? server?.fold.connection.parent) === agent);
    for (const [evidence, note] of pairsOf(served, asked)) {
      const offered = tools.findLast((tool) => fullNameOf(tool) === (asObject(note.meant).offeredAs ?? note.name));
      evidence.call.told = asString(note.told) ?? null;
      evidence.modelSide = { told: evidence.call.told, offered };
    }
  }
}

/** A report carries the model's id. Without one, as for a subagent's call, the tool and its arguments must settle it. */
function pairsOf(calls: CallEvidence[], asked: JsonObject[]): Map<CallEvidence, JsonObject> {
  const byId = new Map<CallEvidence, JsonObject>();
  const unclaimed = new Map<string, JsonObject[]>();
  for (const note of asked) {
    const id = asString(note.id);
    const [owner, rival] = id ? calls.filter(({ report }) => report?.toolCallId.includes(id)) : [];
    const { tool, server, arguments: given } = asObject(note.meant);
    if (owner && !rival) byId.set(owner, note);
    else append(unclaimed, canonicalJson([tool, server, given]), note);
  }

  const equalCalls = new Map<string, CallEvidence[]>();
  for (const evidence of calls) {
    const { tool, server, arguments: given, wire } = evidence.call;
    if (wire) append(equalCalls, canonicalJson([tool, server, given]), evidence);
  }
  const pairs = new Map(byId);
  for (const [key, equal] of equalCalls) {
    // Where only their order joined equal calls that ran at once, a result could be put beside the wrong one.
    const guessed = equal.filter((one) => one.call.basis === 'order' && equal.some((other) => overlap(one, other)));
    if (differ(guessed.map(({ call }) => [call.result, call.error]))) for (const one of guessed) pairs.delete(one);

    const [open, notes = []] = [equal.filter((one) => !byId.has(one)), unclaimed.get(key)];
    if (notes[0] && notes.length === open.length && !differ(notes.map(({ told }) => told)))
      for (const one of open) pairs.set(one, notes[0]);
  }
  return pairs;
}

function overlap(one: CallEvidence, other: CallEvidence): boolean {
  const isBefore = (first: CallEvidence, second: CallEvidence): boolean =>
    (first.frames.at(-1) ?? 0) < (second.frames[0] ?? 0);
  return one !== other && !isBefore(one, other) && !isBefore(other, one);
}

function differ(values: unknown[]): boolean {
  return new Set(values.map(canonicalJson)).size > 1;
}

/** What the model was told, unless that is just the result's text. */
export function toldIfOther({ call }: CallEvidence): string | undefined {
  return call.wire && call.told !== null && call.told !== call.text ? call.told : undefined;
}

/** The tool as it was offered, if its schema is not the one that the server listed. */
export function offeredIfOther({ modelSide, wire }: CallEvidence): OfferedTool | undefined {
  const [offered, listed] = [modelSide?.offered, wire?.definition];
  const bare = (schema: unknown): JsonObject => ({ ...asObject(schema), $schema: undefined });
  return offered && listed && differ([bare(offered.schema), bare(listed.inputSchema)]) ? offered : undefined;
}
