const MCP_TAP = /(?:^|[/\\])mcp-tap(?:\.(?:c?js|cmd|ps1|exe))?$/i;
const LAUNCHER = /(?:^|[/\\])(?:node(?:js)?-?\d*|npx|npm|pnpm|pnpx|yarn|bun|bunx|env|cmd|exec|dlx)(?:\.\w+)?$/i;
const SHELL = /(?:^|\/)(?:ba|da|z)?sh$/;
/** Our own script, which `sh` runs with Node and a tap as its first arguments. */
export const TAP_LAUNCHER = /(?:^|\/)tap-launcher\.sh$/;
/** A launcher's flag or variable, and those of its flags that take the next word. */
const SETTING = /^(?:-|\/[a-z]$|\w+=)/i;
const TAKES_VALUE = /^(?:-p|--package|-r|--require|--import)$/;

/** Whether a command line starts `mcp-tap`: by itself, through a launcher, or in the script of `sh -c`. */
export function startsMcpTap(words: string[]): boolean {
  const index = words.findIndex(
    (word, at) => !LAUNCHER.test(word) && !SETTING.test(word) && !TAKES_VALUE.test(words[at - 1] ?? ''),
  );
  const [program = '', flag = '', script = ''] = index === -1 ? [] : words.slice(index);
  const launcherAt = index + (flag === '-c' ? 3 : 1);
  if (SHELL.test(program) && TAP_LAUNCHER.test(words[launcherAt] ?? ''))
    return MCP_TAP.test(words[launcherAt + 2] ?? '');
  if (!SHELL.test(program) || !/^-[a-z]*c$/.test(flag)) return MCP_TAP.test(program);
  return script.split(/[;&|\n]/).some((command) => startsMcpTap(command.match(/[^\s"']+/g) ?? []));
}
