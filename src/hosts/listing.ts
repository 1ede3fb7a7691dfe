import type { Machine } from '../shim/machine.js';
import { maskCommand } from '../store/masking/command-lines.js';
import type { JsonObject } from '../text/json.js';
import type { Entry } from './entries.js';
import type { Config } from './find-configs.js';
import { isInRunnerCache, launcherWords, type TapSettings, tapWords } from './installation.js';
import type { Outcome } from './plan.js';
import { quote } from './splice.js';

/** An entry as `--json` gives it. `wrapped` says whether the file, as the command leaves it, has a tap there. */
export function recordOf({ file, host }: Config, { entry, wrapped, reason }: Outcome): JsonObject {
  return {
    name: entry.name,
    host: host.id,
    file: file.path,
    project: entry.project ?? null,
    protocol: entry.protocol,
    // The command is given as it was found.
    command: entry.words ? maskCommand(entry.words) : null,
    disabled: entry.disabled,
    wrapped,
    reason: reason ?? null,
  };
}

/**
 * An entry to take the place of a registry agent, which has no command of its own to tap. None from a cache's paths.
 * It keeps the registry's id, since only under that does Zed keep `ANTHROPIC_API_KEY` from Claude, or give Gemini its key.
 */
export function replacementOf(
  entry: Entry,
  config: Config,
  settings: Partial<TapSettings>,
  machine: Machine,
): string | undefined {
  const { name } = entry;
  // Only Zed has such entries, whatever the file is called.
  const launcher = launcherWords(entry, { ...config, host: { ...config.host, startsRemotely: true } }, machine);
  const words = [...launcher, ...tapWords('acp', { name, mask: true, tapMcp: true, tapFiles: true, ...settings })];
  if (words.some(isInRunnerCache)) return undefined;
  const [command, ...args] = [...words, '<AGENT PROGRAM>', '<ITS ARGUMENTS>'].map(quote);
  return `${quote(name)}: { "type": "custom", "command": ${command}, "args": [${args.join(', ')}] }`;
}
