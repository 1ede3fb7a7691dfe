import { catchLie, DEMO_PROMPT, LYING_PROMPT, recordDemo } from '../../demo/editor.js';
import { locateDatabase } from '../../store/location.js';
import { stringifyJson } from '../../text/json.js';
import { commandLine, flagWords, printable } from '../../text/text.js';
import { callTable } from '../call-table.js';
import { defineCommand } from '../command.js';
import { JSON_FLAG, NEW_RUN_FLAGS, runNameOf } from '../flags.js';
import { outcomeLines } from '../outcome.js';
import { EXIT, jsonLine, paint, writeLines } from '../output.js';

const TOOL = 'shipping_quote';
const EXPECTED = {
  server: 'shipping',
  arguments: { weight_kg: 2, zone: 'local' },
  status: 'success',
  text: '9.00 USD',
} as const;

export const command = defineCommand({
  flags: { ...NEW_RUN_FLAGS, ...JSON_FLAG },
  examples: ['taps demo', 'taps demo --db demo.db'],
  async run(args) {
    const startedAt = Date.now();
    const run = await recordDemo(locateDatabase(args.db), runNameOf(args));
    // A run that was named may hold calls from before.
    const count = 1 + run.calls({ tool: TOOL, ...EXPECTED }).filter((call) => call.startedAt < startedAt).length;
    const result = run.evaluateToolCall(TOOL, { ...EXPECTED, count });
    process.exitCode = EXIT[result.outcome];
    if (args.json) return writeLines([jsonLine(result)]);

    const lie = await catchLie();
    // Under npm, `taps` may well not be on the user's PATH.
    const program = process.env.npm_command ? ['npx', 'taps'] : ['taps'];
    const place = flagWords({ db: args.db && run.db, run: run.name });
    const taps = (name: string, ...words: string[]): string => commandLine([...program, name, ...place, ...words]);
    const { server, status, text } = EXPECTED;
    const flags = { tool: TOOL, server, args: stringifyJson(EXPECTED.arguments), status, text, count: String(count) };
    await writeLines([
      paint('bold', 'editor ⇄ acp-tap ⇄ demo-agent ⇄ mcp-tap ⇄ shipping'),
      `  Prompt: ${DEMO_PROMPT}`,
      `  Answer: ${printable(run.answer)}`,
      '',
      paint('bold', `Recorded in ${printable(run.db)}, with the agent's report held against the wire:`),
      ...callTable(run.calls()),
      '',
      `$ ${taps('expect', ...flagWords(flags))}`,
      ...outcomeLines(result),
      '',
      paint('bold', 'Asked for an edit, the demo agent lies. taps check holds its report against the disk:'),
      `  Prompt: ${LYING_PROMPT}`,
      `  Answer: ${printable(lie.answer)}`,
      ...lie.findings.map(({ level, rule, message }) => `  ${paint('red', `${level} ${rule}`)}: ${printable(message)}`),
      '',
      paint('bold', 'Try next:'),
      paint('dim', '  # the run in your browser, and every line that crossed the two taps'),
      `  ${taps('ui')}`,
      `  ${taps('frames')}`,
      paint('dim', '  # an expectation that fails, and why'),
      `  ${taps('expect', '--tool', TOOL, '--text', '19.00 USD')}`,
      paint('dim', "  # which of your editors' agents and servers can be recorded"),
      `  ${commandLine([...program, 'wrap'])}`,
    ]);
  },
});
