// Knows the taps, the shells, and the programs that only start another one or never do, by their names.

/** Spaces separate them. Each takes a script after `-c`. */
export const SHELLS = 'sh bash zsh dash ksh ash mksh fish csh tcsh';
/** The names of the shells, as a part of a RegExp. */
export const ANY_SHELL = `(?:${SHELLS.replaceAll(' ', '|')})`;
const NODE_RUNNERS = 'node(?:js)?-?\\d*|npx|npm|pnpm|pnpx|yarn|bun|bunx';
/** The names of these programs say nothing of what they start. */
export const LAUNCHERS = `${NODE_RUNNERS}|deno|tsx|uv|uvx|pipx|python[\\d.]*|env|cmd|java|dotnet`;

/** Programs whose arguments are data: never a subcommand, and never a command to run. */
export const TAKE_DATA =
  `: [ ag awk basename cat cd chgrp chmod chown cmp cp curl cut date declare df diff dirname du echo
  egrep exit export false fgrep file grep hash head help info jq kill killall less ln local ls man mkdir mktemp more mv
  pgrep pkill printenv printf ps pushd read readlink readonly realpath return rg rm rmdir sed seq set sleep sort stat
  tail tar tee test touch tr tree true type uniq unset unzip wait wc wget whatis whereis which zip`.replace(
    /\s+/g,
    ' ',
  );

/** Matches the path of such a program, but not a script such as `env.sh`. */
const pathOf = (names: string): RegExp =>
  new RegExp(`(?:^|[/\\\\])(?:${names})(?:\\.(?:exe|cmd|bat|ps1|[cm]?js))?$`, 'i');

/** Matches the path of a tap. The group is the tap's protocol. */
export const TAP = /(?<=^|[/\\])(acp|mcp)-tap(?:\.(?:c?js|cmd|ps1|exe))?$/i;
/** Our own script, which `sh` runs with Node and a tap as its first arguments. */
export const TAP_LAUNCHER = /(?:^|\/)tap-launcher\.sh$/;
export const NODE_RUNNER = pathOf(NODE_RUNNERS);
const STARTS_TAP = pathOf(`${NODE_RUNNERS}|env|cmd|exec|dlx`);
const SHELL = new RegExp(`(?:^|/)${ANY_SHELL}$`);
/** A launcher's flag or variable, and those of its flags that take the next word. */
const SETTING = /^(?:-|\/[a-z]$|\w+=)/i;
const TAKES_VALUE = /^(?:-p|--package|-r|--require|--import)$/;

/** Whether a command line starts `mcp-tap`: by itself, through a launcher, or in the script of `sh -c`. */
export function startsMcpTap(words: string[]): boolean {
  const isMcpTap = (word = ''): boolean => TAP.exec(word)?.[1]?.toLowerCase() === 'mcp';
  const index = words.findIndex(
    (word, at) => !STARTS_TAP.test(word) && !SETTING.test(word) && !TAKES_VALUE.test(words[at - 1] ?? ''),
  );
  const [program = '', flag = '', script = ''] = index === -1 ? [] : words.slice(index);
  const launcherAt = index + (flag === '-c' ? 3 : 1);
  if (SHELL.test(program) && TAP_LAUNCHER.test(words[launcherAt] ?? '')) return isMcpTap(words[launcherAt + 2]);
  if (!SHELL.test(program) || !/^-[a-z]*c$/.test(flag)) return isMcpTap(program);
  return script.split(/[;&|\n]/).some((command) => startsMcpTap(command.match(/[^\s"']+/g) ?? []));
}

const STARTS_ANOTHER = pathOf(`${LAUNCHERS}|${ANY_SHELL}|pwsh|docker`);

/** A command without the arguments that only configure it: `node server.js` of `node server.js --env prod`. */
export function programOf([program = '', ...args]: string[]): string {
  // A tap is known by what it runs, so that the taps of a chain differ from each other.
  const end = args.indexOf('--');
  if (end !== -1 && [program, ...args.slice(0, end)].some((word) => TAP.test(word)))
    return `tap ${programOf(args.slice(end + 1))}`;
  return STARTS_ANOTHER.test(program)
    ? `${program} ${args.find((word) => !/^(-|(run|exec|dlx|\/c)$)/.test(word))}`
    : program;
}
