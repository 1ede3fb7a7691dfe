import { asString } from '../../text/json.js';
import { contentAsOutput, GENERIC } from './generic.js';
import { DUMMY_KEY, type Preset, PURPOSE, use } from './preset.js';
import type { Profile } from './profile.js';

const EXIT_LINE = /(?:^|\n)Command failed with exit code: (\d+)\.$/;
const NO_OUTPUT = /^Command executed successfully\.$/;
/** A command that takes long is moved to the background, and its call is completed with the id of that task. */
const TASK_LINE = /^task_id: /m;
/** These tools only ask the user, and any answer completes them. */
const QUESTIONS = ['AskUserQuestion', 'ExitPlanMode'];

const PRESET: Preset = {
  name: 'kimi',
  command: ['kimi', 'acp'],
  install: 'npm install -g @moonshot-ai/kimi-code',
  variables: /^KIMI_/,
  scripted: {
    env: (url) => ({
      KIMI_MODEL_NAME: 'scripted',
      KIMI_MODEL_API_KEY: DUMMY_KEY,
      KIMI_MODEL_BASE_URL: `${url}/v1`,
      KIMI_MODEL_PROVIDER_TYPE: 'openai',
      KIMI_DISABLE_TELEMETRY: '1',
      KIMI_CODE_NO_AUTO_UPDATE: '1',
    }),
    shell: (command) => use('Bash', { command }),
    read: (path) => use('Read', { path }),
    write: (path, content) => use('Write', { path, content }),
    edit: ({ path, old, replacement }) => use('Edit', { path, old_string: old, new_string: replacement }),
    delegate: (prompt) => use('Agent', { prompt, description: PURPOSE }),
  },
};

export const KIMI: Profile = {
  ...GENERIC,
  recognises: (name) => /^kimi[ -]code\b/i.test(name),
  // Only a call's first title is its tool's name.
  toolOf({ titles: [name = ''] }) {
    if (!/^[\w.-]+$/.test(name)) return undefined;
    return name.startsWith('mcp__') ? { mcp: name } : { builtIn: name };
  },
  builtIns: {
    shell: ['Bash'],
    read: ['Read', 'ReadMediaFile'],
    write: ['Edit', 'Write'],
    search: ['Grep', 'Glob'],
    delegate: ['Agent', 'AgentSwarm'],
    inert: ['TodoList', 'FetchURL', 'WebSearch', 'AskUserQuestion', 'TaskList', 'GetGoal', 'CreateGoal', 'UpdateGoal'],
  },
  exitCodeOf({ entry: { status, rawOutput } }) {
    const text = asString(rawOutput);
    if (status === 'completed') return text === undefined || TASK_LINE.test(text) ? undefined : 0;
    const code = EXIT_LINE.exec(text ?? '')?.[1];
    return code === undefined ? undefined : Number(code);
  },
  mayCompleteFailure: ({ entry }) => TASK_LINE.test(asString(entry.rawOutput) ?? ''),
  outputOf(report) {
    const output = KIMI.exitCodeOf(report) === undefined ? undefined : contentAsOutput(report);
    return output && { ...output, text: output.text.replace(EXIT_LINE, '').replace(NO_OUTPUT, '') };
  },
  closesRefusedCallAs: ({ titles: [name = ''] }) => (QUESTIONS.includes(name) ? 'completed' : 'failed'),
  failsWithCommand: true,
  mergesEqualCalls: true,
  preset: PRESET,
};
