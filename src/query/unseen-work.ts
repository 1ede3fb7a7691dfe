import { reportedText } from '../model/call.js';
import type { Unsent } from '../model/join/evidence.js';
import { asArray } from '../model/json.js';
import type { CallEvidence } from '../model/run.js';
import { asValues, membersOf } from '../model/values.js';
import { tokensOf } from '../model/words.js';

// Signs that a call did more than its report shows. They only ever add a doubt.

const COMMAND_KEY = /command|cmd|(?<!de)script/i;
const SHELL_WORDS = ['bash', 'sh', 'shell', 'terminal', 'powershell', 'exec', 'command', 'commands'];
const MAX_DEPTH = 5;
const MAX_TEXTS = 16;

/** Most agents do not report what a subagent does with their own tools, and no tap sees that. */
export function hidesSubagent({ claims, profile, ran }: Unsent): boolean {
  return ran !== 'ruled-out' && (claims.role === 'delegate' ? !profile.reportsSubagentCalls : claims.mayDelegate);
}

/** It has the name of a shell, and no input. */
export function mayBeShell({ claims }: Unsent): boolean {
  const words = tokensOf(claims.name);
  const isNamedSo = words.length <= 3 && words.some((word) => SHELL_WORDS.includes(word));
  return claims.role === undefined && isNamedSo && claims.arguments.readings.length === 0;
}

/** What a call was given that may be a command: any text of an unknown tool, and else what is called one. */
export function textsThatMayRun({ unsent, wire, report }: CallEvidence): (string | string[])[] {
  const isUnknown = unsent !== undefined && unsent.claims.role === undefined && !unsent.claims.isMcp;
  // A known agent's tools do what its profile says, and the command of a shell is judged as one.
  if (unsent && !isUnknown && unsent.claims.isMcp === false) return [];
  const judged = [unsent?.claims.command?.line].flat();
  const input = wire?.arguments ?? report?.rawInput;
  const title = report?.title?.replace(/^\w+\((.*)\)$|^[^`]*`(.*)`.*$/s, '$1$2');
  const plain = isUnknown ? [title, ...Object.values(asValues(input) ?? [input])] : [];
  const named = commandsIn([input, isUnknown && report && reportedText(report)], MAX_DEPTH);
  const texts = [...named, ...plain].filter(isText);
  return texts.filter((text) => ![text].flat().every((word) => judged.includes(word))).slice(0, MAX_TEXTS);
}

function commandsIn(value: unknown, depth: number): unknown[] {
  const members = membersOf(value);
  return members.flatMap(([key, member]) => [
    ...(COMMAND_KEY.test(key) ? [member, ...asArray(member)] : []),
    ...(depth > 0 ? commandsIn(member, depth - 1) : []),
  ]);
}

/** A line, or the words of a command. */
function isText(value: unknown): value is string | string[] {
  return [value].flat().every((word) => typeof word === 'string');
}
