import { asObjects, asString, type JsonObject } from '../../text/json.js';
import type { Report } from '../acp/reports.js';
import { GENERIC, outputFrom } from './generic.js';
import type { Profile } from './profile.js';

const EXIT_ERROR = /^Command exited with code (\d+)$/;
/** Cline puts these lines into what a command printed. */
const OWN_LINES = /^\[Command exited with code \d+\]\n*|^\n?\[stderr\]\n/gm;
/** A command that was left running is a success too. */
const LEFT_RUNNING = /\[Command [^\]]*still running/;

export const CLINE: Profile = {
  ...GENERIC,
  recognises: (name) => /^cline$/i.test(name),
  // A title is a tool's name, a colon, and the start of its input.
  toolOf({ titles: [title = ''] }) {
    const name = /^([\w.-]+)(?:: |$)/.exec(title)?.[1];
    if (name === undefined) return undefined;
    return name.includes('__') ? { mcp: name } : { builtIn: name };
  },
  builtIns: {
    shell: ['run_commands'],
    read: ['read_files'],
    write: ['editor', 'apply_patch'],
    search: ['search_codebase'],
    delegate: ['spawn_agent'],
    inert: ['fetch_web_content', 'ask_question', 'submit_and_exit'],
  },
  exitCodeOf(report) {
    const { success, error } = onlyResultOf(report) ?? {};
    const code = EXIT_ERROR.exec(asString(error) ?? '')?.[1];
    return success === true ? 0 : code === undefined ? undefined : Number(code);
  },
  mayCompleteFailure: ({ entry }) => asObjects(entry.rawOutput).some(isLeftRunning),
  outputOf(report) {
    const text = CLINE.exitCodeOf(report) === undefined ? undefined : asString(onlyResultOf(report)?.result);
    return text === undefined ? GENERIC.outputOf(report) : outputFrom(text.replace(OWN_LINES, ''));
  },
  closesRefusedCallAs: () => 'failed',
  mergesEqualCalls: false,
};

/** The commands of a list run side by side, so only a call of one has an exit code and an output of its own. */
function onlyResultOf({ entry }: Report): JsonObject | undefined {
  const [result, ...others] = asObjects(entry.rawOutput);
  return result && others.length === 0 && !isLeftRunning(result) ? result : undefined;
}

function isLeftRunning({ result }: JsonObject): boolean {
  return LEFT_RUNNING.test(asString(result) ?? '');
}
