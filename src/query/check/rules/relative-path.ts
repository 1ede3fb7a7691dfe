import { isAbsolutePath } from '../../../model/paths.js';
import { asArray, asObject, asObjects, asString, type JsonObject, spell } from '../../../text/json.js';
import { excerpt } from '../../../text/text.js';
import { type CheckedMessage, quote } from '../message.js';
import type { Rule } from '../rule.js';

type Place = [field: string, value: unknown];

export const relativePath = {
  id: 'relative-path',
  level: 'warning',
  explanation: "A path in ACP is not absolute, or a line's number is 0.",
  sections: { acp: 'overview#argument-requirements' },
  watchMessages: () =>
    function* (message) {
      for (const [field, value] of placesIn(message)) {
        const owner = `${excerpt(spell(message.update.sessionUpdate ?? message.method), 40)}'s ${field}`;
        if (field.endsWith('line')) {
          if (value === 0) yield `${owner} is 0; lines count from 1`;
        } else if (typeof value === 'string' && !isAbsolutePath(value) && !value.startsWith('[masked'))
          yield `${owner} is ${quote(value)}; a path must be absolute`;
      }
    },
} as const satisfies Rule;

/** The fields of a message that hold a path or a line's number. */
function placesIn({ kind, method, params, result, update }: CheckedMessage): Place[] {
  if (method === 'session/update')
    return /^(tool_call|terminal_update|subagent_update)/.test(spell(update.sessionUpdate))
      ? [...foldersOf(update), ...placesOfCall(update)]
      : [];
  if (kind === 'response') return method === 'session/list' ? asObjects(result?.sessions).flatMap(foldersOf) : [];
  if (method.startsWith('fs/'))
    return [
      ['path', params.path],
      ['line', params.line],
    ];
  if (method === 'session/request_permission') {
    const subject = asObject(params.subject);
    return [...foldersOf(subject), ...placesOfCall(asObject(params.toolCall ?? subject.toolCall))];
  }
  if (!/^(session\/(new|load|resume|fork|list|options)|terminal\/create)$/.test(method)) return [];
  // A program's bare name is no path: agents look it up as a shell does.
  const programs = asObjects(params.mcpServers).filter(({ command }) => /[\\/]/.test(asString(command) ?? ''));
  return [...foldersOf(params), ...programs.map(({ command }): Place => ['mcpServers.command', command])];
}

function foldersOf({ cwd, additionalDirectories }: JsonObject): Place[] {
  return [['cwd', cwd], ...asArray(additionalDirectories).map((path): Place => ['additionalDirectories', path])];
}

function placesOfCall({ locations, content }: JsonObject): Place[] {
  const diffs = asObjects([content].flat()).filter(({ type }) => type === 'diff');
  return [
    ...asObjects(locations).flatMap(({ path, line }): Place[] => [
      ['locations.path', path],
      ['locations.line', line],
    ]),
    ...diffs
      .flatMap((diff) => [diff, ...asObjects(diff.changes)])
      .flatMap(({ path, oldPath }): Place[] => [
        ['content.path', path],
        ['content.oldPath', oldPath],
      ]),
  ];
}
