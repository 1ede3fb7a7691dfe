import { attempt } from '../../text/errors.js';
import { asObject, asString } from '../../text/json.js';

export const AS_REGEXP = 'a regular expression is written { $pattern: … }, with no slashes around it';

/** A `./` at the start of a RegExp or of one of its branches, unless it is optional. */
const STARTS_WITH_DOT = /(^|\^|\((\?[:!])?|\|)\\\.\\?\/(?!\)[?*]|[|?])/;

const OF_COMMANDS: [form: RegExp, advice: string][] = [
  [/^![^ ]/, 'only the glob of a path can be negated; for a command, give a $pattern such as ^(?!npm )'],
];

const OF_PATHS: [form: RegExp, advice: string][] = [
  [/^\/.*(\^|\\[./]|\$\/).*\/?i?$|^\^/, AS_REGEXP],
  [
    /^!?(~|\$HOME|\$\{HOME\})(\/|$)/,
    'a recording does not say which folder is home; start the glob with **, as in **/.ssh/**',
  ],
];

const OF_TOOLS: [form: RegExp, advice: string][] = [
  [/^\/.+\/i?$|^\^/, AS_REGEXP],
  [/\{[\w*-]*,[\w*,-]*\}/, 'the glob of a tool has only * and ?; give a $pattern such as ^(delete|drop)_'],
];

const SLIPS = {
  terminal: OF_COMMANDS,
  fileRead: OF_PATHS,
  fileWritten: OF_PATHS,
  fileDeleted: OF_PATHS,
  onlyWrites: OF_PATHS,
  tool: OF_TOOLS,
};

/** What is wrong with a pattern in the form of another tool, which here would match nothing. */
export function slipIn(key: keyof typeof SLIPS, pattern: unknown): string | undefined {
  const { $pattern } = asObject(pattern);
  const isPath = SLIPS[key] === OF_PATHS;
  const source = pattern instanceof RegExp ? pattern.source : $pattern;
  if (isPath && typeof source === 'string' && STARTS_WITH_DOT.test(source))
    return 'a relative path has no ./ before it';
  if (typeof $pattern === 'string')
    return $pattern.startsWith('/^') || (key === 'terminal' && /^\/.* .*\/$/.test($pattern)) ? AS_REGEXP : undefined;
  if (typeof pattern !== 'string') return undefined;
  return SLIPS[key].find(([form]) => form.test(pattern))?.[1];
}

/** What the glob of a command would mean to another tool. Such a text may also be meant as it is. */
export function otherReadingsOf(glob: string): (string | RegExp)[] {
  const asGlobs = [/^\w+\((.*)\)$/.exec(glob)?.[1] ?? glob].flatMap((one) => [one, one.replace(/:\*$/, ' *')]);
  const withBraces = glob.replace(/\{([^{}]*,[^{}]*)\}/g, (_, list: string) => `(${list.replaceAll(',', '|')})`);
  const source =
    /^\/(.+)\/i?$/.exec(glob)?.[1] ?? (/^\^|\.[*+]|\\[sbw]|\(.*\|/.test(withBraces) ? `^${withBraces}` : undefined);
  const asRegExp = source === undefined ? undefined : attempt(() => new RegExp(source, glob.endsWith('/i') ? 'i' : ''));
  return [...asGlobs.filter((one) => one !== glob), ...(asRegExp ? [asRegExp] : [])];
}

/** What shows a RegExp. In a path, `.*` and brackets are as a rule meant as a glob's. */
const SIGNS_OF_REGEXP = {
  name: /\.[*+]|\\[.dwsb/]|^\^|\$$|\||\[.+\]|\)\?/,
  path: /\.\+|\\[.dw/]|\$$|\||\w\/\.\*$|^\.\*.+\.\*$/,
};

/** The RegExp that the glob of a name or a path may have been meant as. */
export function regExpReadingOf(kind: keyof typeof SIGNS_OF_REGEXP, glob: string): RegExp | undefined {
  if (!SIGNS_OF_REGEXP[kind].test(glob)) return undefined;
  return attempt(() => new RegExp(/^[\^\\]|\$$/.test(glob) ? glob : `^(?:${glob})`));
}

const LISTLESS_KEYS = [
  'terminal',
  'fileRead',
  'fileWritten',
  'fileDeleted',
  'resource',
  'prompt',
  'method',
  'stopReason',
];
/** In a path or an argument, slashes around a word are as a rule meant. */
const SLASHLESS_KEYS = ['tool', 'text', 'told', 'answer', 'title', 'output', 'content', 'terminal'];

/** Other values that a key may have been meant to have: each part of a list, or a RegExp without its slashes. */
export function otherValuesOf(key: string, value: unknown): { meant: unknown; advice: string }[] {
  if (typeof value === 'string' && LISTLESS_KEYS.includes(key)) {
    // A comma within braces belongs to a glob.
    const parts = value.split(/\s*,(?![^{]*\})\s*/).filter((part) => /\w/.test(part));
    const advice = 'it takes one glob and no list; give each its own expectation, or use a $pattern';
    return parts.length > 1 ? parts.map((meant) => ({ meant, advice })) : [];
  }
  const { $pattern, $flags } = asObject(value);
  const [, source, flags] = (SLASHLESS_KEYS.includes(key) && /^\/([^/]+)\/([gims]*)$/.exec(String($pattern))) || [];
  const meant = source && attempt(() => new RegExp(source, flags || asString($flags)));
  return meant ? [{ meant, advice: 'a pattern has no slashes around it; to mean a slash, write \\/' }] : [];
}
