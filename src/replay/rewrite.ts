import { stringifyJson } from '../text/json.js';
import { applyEdits, type Edit, walkJson } from '../text/json-walk.js';
import { escapeRegExp } from '../text/text.js';

// A recorded line is changed only where it must be, so that numbers, escapes and the order of keys stay as they were.

/** Replaces the values at paths such as `params.update.content.0`. A path that the line does not have is passed over. */
export function setValues(line: string, values: Record<string, unknown>): string {
  const paths = Object.keys(values).filter((path) => values[path] !== undefined);
  const edits: Edit[] = [];
  walkJson(line, '', {
    enter(parent, key) {
      const path = parent === '' ? String(key) : `${parent}.${key}`;
      return paths.some((wanted) => wanted === path || wanted.startsWith(`${path}.`)) ? path : undefined;
    },
    leave(path, { start, end }) {
      if (paths.includes(path)) edits.push({ start, end, text: stringifyJson(values[path]) });
    },
  });
  return applyEdits(line, edits);
}

/** Passes each string value through `change`, with the key that it stands under. */
export function mapStrings(line: string, change: (text: string, key: string | number) => string): string {
  const edits: Edit[] = [];
  walkJson<string | number>(line, '', {
    enter: (_parent, key) => key,
    leave(key, { kind, start, end }) {
      if (kind !== 'string') return;
      const text: string = JSON.parse(line.slice(start, end));
      const changed = change(text, key);
      if (changed !== text) edits.push({ start, end, text: JSON.stringify(changed) });
    },
  });
  return applyEdits(line, edits);
}

/** A function that moves the paths and file URIs within a text from one working folder to another. */
export function folderMover(recorded: string | null, live: string | null): (text: string) => string {
  const [from = '', to = ''] = [recorded, live].map((folder) => folder?.replace(/[/\\]+$/, ''));
  // Every path is within the root, and few of them belong to the project.
  if (!/[/\\]/.test(from) || !live || from === to) return (text) => text;

  const uri = uriOf(from);
  const folder = new RegExp(`(?<![\\w./\\\\~-])(?:${escapeRegExp(uri)}|${escapeRegExp(from)})(?![\\w-]|\\.\\w)`, 'g');
  const [oldSlash = '/', newSlash = '/'] = [from, live].map((path) => (path.startsWith('/') ? '/' : '\\'));
  return (text) => {
    if (text.startsWith(from + oldSlash) && oldSlash !== newSlash && !text.includes('\n'))
      return to + text.slice(from.length).replaceAll(oldSlash, newSlash);
    return text === from ? live : text.replace(folder, (found) => (found === uri ? uriOf(to) : to));
  };
}

function uriOf(path: string): string {
  const slashed = path.replaceAll('\\', '/').replace(/^(?=[^/])/, '/');
  return `file://${encodeURI(Buffer.from(slashed).toString())}`;
}
