// Patterns in the form of another tool. Here they would match nothing, and so let a `never` hold.

import { SHELLS } from '../../model/program-names.js';
import { attempt } from '../../text/errors.js';
import { asObject } from '../../text/json.js';
import { excerpt } from '../../text/text.js';
import { OptionError } from '../options.js';
import { branchesOf } from '../path-patterns.js';
import { isListed } from '../shell/options.js';
import type { NamePattern } from '../value-matchers.js';

type GlobKind = 'name' | 'path' | 'command';

export const AS_REGEXP = 'a regular expression is written { $pattern: … }, with no slashes around it';

/** A `./` at the start of a RegExp or of one of its branches, unless it is optional. */
const STARTS_WITH_DOT = /(^|\^|\((\?[:!])?|\|)\\\.\\?\/(?!\)[?*]|[|?])/;

/** What a shell shows before a command: `$ `, `me@host:~$ ` or `PS C:\> `. */
const PROMPT_SIGN = /^(?:\S+@\S+|PS \S*)?[$%#>❯]\s+(?=\.*\/?\w)/;
/** What a manual puts in the place of arguments: `<remote>` or an ellipsis. */
const PLACEHOLDER = /(?<=^[^*]+ )(?:<[a-z][\w-]*>(?= |$)|(?:\.{3}|…)$)/gi;

const OF_COMMANDS: [form: RegExp, advice: string][] = [
  [/^![^ ]/, 'only the glob of a path can be negated; for a command, give a $pattern such as ^(?!npm )'],
];

const OF_PATHS: [form: RegExp, advice: string][] = [
  [/^\/.*(\^|\\[./]|\$\/).*\/?i?$|^\^/, AS_REGEXP],
  [
    /^!?(\{([^{}]*,)?)?(~|\$HOME|\$\{HOME\})(\/|$)/,
    'a recording does not say which folder is home; start the glob with **, as in **/.ssh/**',
  ],
  [/\{(?=[^{}]*,[^{}]*\})( |[^{}]*(, | [,}]))/, 'a space within braces is part of the name; write {ts,js}'],
];

const OF_TOOLS: [form: RegExp, advice: string][] = [
  [/^\/.+\/i?$|^\^/, AS_REGEXP],
  [/\{[\w*-]*,[\w*,-]*\}/, 'the glob of a tool has only * and ?; give a $pattern such as ^(delete|drop)_'],
];

const SLIPS: Record<string, typeof OF_PATHS> = {
  terminal: OF_COMMANDS,
  fileRead: OF_PATHS,
  fileWritten: OF_PATHS,
  fileDeleted: OF_PATHS,
  onlyWrites: OF_PATHS,
  tool: OF_TOOLS,
  every: OF_TOOLS,
  after: OF_TOOLS,
  onlyTools: [[/^!/, 'only the glob of a path can be negated; to forbid a tool, give it a never of its own']],
  stopReason: [
    [/[*?]/, 'a stop reason is no glob; give each its own expectation'],
    [/^canceled$/, 'ACP spells it cancelled'],
  ],
};

/** What is wrong with the pattern that an expectation has at this key, whatever the run. */
export function slipIn(key: string, pattern: unknown): string | undefined {
  const forms = SLIPS[key];
  if (!forms) return undefined;
  const { $pattern, tool } = asObject(pattern);
  // A step may be a selection of calls.
  if (tool !== undefined) return slipIn('tool', tool);
  const source = pattern instanceof RegExp ? pattern.source : $pattern;
  if (forms === OF_PATHS && typeof source === 'string' && STARTS_WITH_DOT.test(source))
    return 'a relative path has no ./ before it';
  if (typeof $pattern === 'string')
    return $pattern.startsWith('/^') || (key === 'terminal' && /^\/.* .*\/$/.test($pattern)) ? AS_REGEXP : undefined;
  return forms.find(([form]) => typeof pattern === 'string' && form.test(pattern))?.[1];
}

/** Refuses a glob that finds nothing, if the same text finds something as another tool would read it. */
export function refuseMisreadGlob(kind: GlobKind, glob: string, finds: (pattern: NamePattern) => boolean): void {
  const meant = (
    kind === 'command'
      ? readingsOfCommand(glob)
      : [...readingsAsRegExp(kind, glob), ...(kind === 'path' ? readingsOfPath(glob) : [])]
  ).find(finds);
  if (meant === undefined || finds(glob)) return;
  const shown = excerpt(glob);
  const reading =
    kind === 'path' && glob.startsWith('/') && String(meant).startsWith('./')
      ? 'starts at the root of the disk'
      : 'is read as a glob';
  const problem = kind === 'command' ? `the glob ${shown} has only * and ?` : `${shown} ${reading}`;
  const advice = typeof meant === 'string' ? excerpt(meant) : `{ $pattern: '${excerpt(meant.source)}' }`;
  throw new OptionError('expectation', `${problem}, and matches no ${kind}; did you mean ${advice}?`);
}

/** A glob that was pasted from a page or a script may have brought its quotes along. */
function withoutQuotes(glob: string): string {
  return glob.trim().replace(/^(["'`])((?:(?!\1).)+)\1$/, '$2');
}

/** A page or a word processor may have curled the quotes, and made one dash of two hyphens. */
function withPlainSigns(glob: string): string {
  return glob
    .replace(/[“”]/g, '"')
    .replace(/[‘’]/g, "'")
    .replace(/(?<= )[–—]/g, '--');
}

/** Reads a glob of commands as a line of a manual, as a permission rule such as `Bash(git push:*)`, or as a RegExp. */
function readingsOfCommand(glob: string): (string | RegExp)[] {
  const pasted = withoutQuotes(withPlainSigns(glob)).replace(PROMPT_SIGN, '');
  const asGlobs = [/^\w+\((.*)\)$/.exec(pasted)?.[1] ?? pasted].flatMap((one) => [
    one,
    one.replace(/:\*$/, ' *'),
    one.replace(PLACEHOLDER, '*'),
  ]);
  const withBraces = glob.replace(/\{([^{}]*,[^{}]*)\}/g, (_, list: string) => `(${list.replaceAll(',', '|')})`);
  const source =
    /^\/(.+)\/i?$/.exec(glob)?.[1] ?? (/^\^|\.[*+]|\\[sbw]|\(.*\|/.test(withBraces) ? `^${withBraces}` : undefined);
  const branches = /^[^*]*\w\|\w[^*]*$/.test(glob) ? regExpIfValid(`^(${glob})`) : [];
  return [
    ...asGlobs.filter((one) => one !== glob),
    ...branches,
    ...branchesOfCommand(glob),
    ...withClasses(glob),
    ...regExpIfValid(source, glob.endsWith('/i') ? 'i' : ''),
  ];
}

/** `git push*|npm publish*` is two globs. A pipe has spaces around its bar, or leads to a shell, as `curl *|sh*` does. */
function branchesOfCommand(glob: string): string[] {
  const branches = glob.split(/(?<=\*)\|(?=\w)/);
  const isPipe = branches.slice(1).some((one) => !one.endsWith('*') || isListed(one.replace(/\W.*/, ''), SHELLS));
  return branches.length > 1 && !isPipe ? branches : [];
}

/** Reads a glob as a shell would, to which `[rf]` is either letter. */
function withClasses(glob: string): RegExp[] {
  const CLASS = /(\[\w[\w-]*\])/;
  if (!CLASS.test(glob)) return [];
  const asSource = (part: string): string =>
    part.replace(/[^\w ]/g, (sign) => (sign === '*' ? '.*' : sign === '?' ? '.' : sign === '-' ? sign : `\\${sign}`));
  const parts = glob.split(CLASS).map((part, index) => (index % 2 === 1 ? part : asSource(part)));
  return regExpIfValid(`^${parts.join('')}$`);
}

/** What shows a RegExp. In a path, `.*` and brackets are as a rule meant as a glob's. */
const SIGNS_OF_REGEXP = {
  name: /\.[*+]|\\[.dwsb/]|^\^|\$$|\||\[.+\]|\)\?/,
  path: /\.\+|\\[.dw/]|\$$|\||\w\/\.\*$|^\.\*.+\.\*$/,
};

function readingsAsRegExp(kind: 'name' | 'path', glob: string): RegExp[] {
  return SIGNS_OF_REGEXP[kind].test(glob) ? regExpIfValid(/^[\^\\]|\$$/.test(glob) ? glob : `^(?:${glob})`) : [];
}

/** A path's glob as other tools read it. Each step builds on the last, since one glob may have several such slips. */
function readingsOfPath(glob: string): string[] {
  const tidy = withoutQuotes(glob)
    .replace(/^file:\/\/(?=\/)/, '')
    .replace(/\\(?=[\w*])/g, '/')
    .replace(/(?<![?*+@!])\(([^()]*\|[^()]*)\)/g, (_, list: string) => `{${list.replaceAll('|', ',')}}`)
    .replace(/\{(\w+)\}(?!\})/g, '$1');
  // To `.gitignore`, `/src` starts at the project, `*.js` is in any folder, and `src*` is all below such a folder.
  return [tidy, ...branchesOf(tidy)]
    .flatMap((one) => [one, one.replace(/^(\$\{?(PWD|workspaceFolder)\}?)?\/(?=[^*]|\*[^*])/, './')])
    .flatMap((one) => [one, one.replace(/(?<=^|\/)\*\*(?=[\w.])/g, '**/*').replace(/(?<=[^*/])\*\*$/, '*')])
    .flatMap((one) => [one, one.replace(/^(?=\*([^*/][^/]*)?$)/, '**/')])
    .flatMap((one) => [one, one.replace(/\/\*+$|(?<=\*)$/, '/**')])
    .filter((one) => one !== glob);
}

export function regExpIfValid(source: string | undefined, flags?: string): RegExp[] {
  return source ? (attempt(() => [new RegExp(source, flags)]) ?? []) : [];
}
