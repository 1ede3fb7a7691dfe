import { asValues, membersOf } from '../model/arguments/values.js';
import { reportedText } from '../model/call.js';
import type { Unsent } from '../model/join/evidence.js';
import { mayBeNamed } from '../model/mcp/server-names.js';
import type { CallEvidence, RunModel } from '../model/run.js';
import { asArray } from '../text/json.js';
import { excerpt } from '../text/text.js';
import { tokensOf } from '../text/words.js';

// Signs that a call did more than its report shows. They only ever add a doubt.

const COMMAND_KEY = /command|cmd|(?<!de)script/i;
const SHELL_WORDS = ['bash', 'sh', 'shell', 'terminal', 'powershell', 'exec', 'command', 'commands'];
const ARGUMENTS_KEY = /arg[sv]|argument|param|flags|options/i;
const MAX_DEPTH = 20;
/** At most this many programs, and as many lists of arguments, are combined within one object. */
const MAX_COMBINED = 8;

/** Whether a reported call was stopped, or is of a tapped server, which would have got its request. */
export function didNothing({ ran, claims, blindSpot }: Unsent): boolean {
  return ran === 'ruled-out' || (claims.isMcp === true && !blindSpot);
}

/** Most agents do not report what a subagent does with their own tools, and no tap sees that. */
export function hidesSubagent({ claims, ran }: Unsent): boolean {
  return ran !== 'ruled-out' && (claims.role === 'delegate' ? !claims.showsSubagentCalls : claims.mayDelegate);
}

/** An agent may have servers of its own, of which only a report tells. Gives the first such report. */
export function untappedServerInReports({ calls, servers }: RunModel, session: string | undefined): string[] {
  for (const { call, wire } of calls) {
    const { number, server: name } = call;
    if (wire || name === null || (session ?? call.session) !== call.session) continue;
    if (!servers.some((one) => mayBeNamed(one, name)))
      return [`call ${number} is reported on server ${excerpt(name)}, which had no tap`];
  }
  return [];
}

/** Whether a report has no request, no name and no title, as an update has whose `tool_call` is missing. */
export function isNameless({ unsent, report }: CallEvidence): boolean {
  if (!unsent || report?.title) return false;
  const { programmaticName, namings, name } = unsent.claims;
  return programmaticName === undefined && namings.length === 0 && [report?.toolCallId, ''].includes(name);
}

/** Whether an unknown tool has the name of a shell or no name, and its report shows no input. */
export function mayBeShell(evidence: CallEvidence): boolean {
  if (!evidence.unsent) return false;
  const { name, role, arguments: input } = evidence.unsent.claims;
  const words = tokensOf(name);
  const isNamedSo = words.length <= 3 && words.some((word) => SHELL_WORDS.includes(word));
  return role === undefined && (isNamedSo || isNameless(evidence)) && input.readings.length === 0;
}

/** What a call was given that may be a command: any text of an unknown tool, and else what is called one. */
export function textsThatMayRun(
  { call, unsent, wire, report }: CallEvidence,
  takesAnyText = true,
): (string | string[])[] {
  const isUnknown = unsent !== undefined && unsent.claims.role === undefined && !unsent.claims.isMcp;
  // A known agent's tools do what its profile says, and the command of a shell is judged as one.
  if (unsent && !isUnknown && unsent.claims.isMcp === false) return [];
  const judged = new Set([unsent?.claims.command?.line ?? []].flat().flatMap((line) => [line, ...line.split('\n')]));
  const input = wire?.arguments ?? report?.rawInput;
  const title = report?.title?.replace(/^\w+\((.*)\)$|^[^`]*`(.*)`.*$/s, '$1$2');
  const plain = isUnknown && takesAnyText ? [title, ...Object.values(asValues(input) ?? [input])] : [];
  const inputs = [input, wire && report?.rawInput, isUnknown && takesAnyText && report && reportedText(report)];
  const texts = [...inputs.flatMap((one) => commandsIn(one, call.tool, MAX_DEPTH)), ...plain].filter(isText);
  return texts.filter((text) => ![text].flat().every((word) => judged.has(word)));
}

function commandsIn(value: unknown, tool: string, depth: number): unknown[] {
  const members = membersOf(value);
  return [
    ...splitCommandsIn(members, tool),
    ...members.flatMap(([key, member]) => [
      ...(COMMAND_KEY.test(key) ? [member, ...asArray(member)] : []),
      ...(depth > 0 ? commandsIn(member, tool, depth - 1) : []),
    ]),
  ];
}

/** A program and its arguments may be two members. With no member called a command, any word may be the program. */
function splitCommandsIn(members: [string, unknown][], tool: string): (string | string[])[] {
  const textsAt = (test: (key: string, member: string | string[]) => boolean): (string | string[])[] =>
    members.flatMap(([key, member]) => (isText(member) && test(key, member) ? [member] : [])).slice(0, MAX_COMBINED);
  const isProgramKey = (key: string): boolean =>
    COMMAND_KEY.test(key) && !ARGUMENTS_KEY.test(key) && !/^sub/i.test(key);
  const named = textsAt(isProgramKey);
  const lists = textsAt(
    (key, member) =>
      !isProgramKey(key) &&
      !asValues(member) &&
      (ARGUMENTS_KEY.test(key) || COMMAND_KEY.test(key) || (named.length > 0 && Array.isArray(member))),
  );
  if (lists.length === 0) return [];
  const words = textsAt(
    (_key, member) => typeof member === 'string' && /^\S+$/.test(member) && !lists.includes(member),
  );
  const programs = named.length > 0 ? named : [[], ...words, ...tokensOf(tool).slice(0, MAX_COMBINED)];
  return programs.flatMap((program) =>
    [...lists, ...(lists.length > 1 ? [lists.flat()] : [])].map((list) =>
      typeof list === 'string' ? [program, list].flat().join(' ') : [program, list].flat(),
    ),
  );
}

/** A line, or the words of a command. */
function isText(value: unknown): value is string | string[] {
  return [value].flat().every((word) => typeof word === 'string');
}
