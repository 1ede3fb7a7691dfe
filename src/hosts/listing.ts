import type { Protocol } from '../model/frame.js';
import { maskCommand } from '../store/masking/command-lines.js';
import type { Entry } from './entries.js';
import type { Config } from './find-configs.js';
import { isInRunnerCache, type TapSettings, tapWords } from './installation.js';
import { quote } from './layout.js';
import type { Outcome } from './plan.js';

/** An entry as `--json` gives it. */
export interface EntryRecord {
  name: string;
  host: string;
  file: string;
  project: string | null;
  protocol: Protocol;
  /** As it was found, with credentials masked. */
  command: string[] | null;
  disabled: boolean;
  /** Whether the file, as the command leaves it, has a tap there. */
  wrapped: boolean;
  /** Why it cannot be changed. */
  reason: string | null;
}

export function recordOf({ file, host }: Config, { entry, wrapped, reason }: Outcome): EntryRecord {
  return {
    name: entry.name,
    host: host.id,
    file: file.path,
    project: entry.project ?? null,
    protocol: entry.protocol,
    command: entry.words ? maskCommand(entry.words) : null,
    disabled: entry.disabled,
    wrapped,
    reason: reason ?? null,
  };
}

export function labelOf({ name, project }: Entry): string {
  return project === undefined ? name : `${name} (for ${project})`;
}

/** An entry to put beside a registry agent, which has no command of its own to tap. None from a cache's paths. */
export function siblingOf({ name }: Entry, settings: Partial<TapSettings>): string | undefined {
  const words = tapWords('acp', { name, mask: true, tapMcp: true, ...settings });
  if (words.some(isInRunnerCache)) return undefined;
  const [command, ...args] = [...words, '<AGENT PROGRAM>', '<ITS ARGUMENTS>'].map(quote);
  return `${quote(`${name} (tapped)`)}: { "type": "custom", "command": ${command}, "args": [${args.join(', ')}] }`;
}
