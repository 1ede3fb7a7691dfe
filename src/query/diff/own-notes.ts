// An agent may put ids and times of its own into the report of one of its own tools. They are new in each run.

import type { CallEvidence } from '../../model/run.js';
import { isObject } from '../../text/json.js';

const NOTE_KEY = /^((call|turn|process|session|thread)_?id|(started|completed|ended)_?at(_?ms)?|duration(_?ms)?)$/i;
const SUBAGENT_ID = /\b(?:[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|[a-z]{2,8}_(?=[a-z]*\d)[a-z\d]{20,})\b/gi;
/** A shorter id may be in a text by chance. */
const MIN_ID_LENGTH = 12;

/** An input or an output without such members. A tool that we do not know may be a server's, whose ids do count. */
export function withoutOwnNotes(value: unknown, unsent: CallEvidence['unsent']): unknown {
  if (unsent?.claims.role === undefined || !isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).filter(([key]) => !NOTE_KEY.test(key)));
}

/** A call's JSON without the ids of its session, of itself and, if it delegates, of its subagents. */
export function withoutOwnIds(json: string, { unsent, session, report }: CallEvidence): string {
  const role = unsent?.claims.role;
  if (role === undefined) return json;
  const ids = [session?.id ?? '', report?.toolCallId ?? ''].filter(({ length }) => length >= MIN_ID_LENGTH);
  const steady = ids.reduce((text, id) => text.replaceAll(JSON.stringify(id).slice(1, -1), 'ID'), json);
  return role === 'delegate' ? steady.replace(SUBAGENT_ID, 'ID') : steady;
}
