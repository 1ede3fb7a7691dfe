import prettyBytes from 'pretty-bytes';
import { diagnose } from '../../hosts/doctor/diagnose.js';
import type { Diagnosis, Level } from '../../hosts/doctor/diagnosis.js';
import { thisMachine } from '../../shim/machine.js';
import { plural, printable } from '../../text/text.js';
import { defineCommand } from '../command.js';
import { SEARCH_FLAGS } from '../edit-configs.js';
import { DB_FLAG, JSON_FLAG } from '../flags.js';
import { EXIT, jsonLine, paint, type Style, writeLines } from '../output.js';

const STYLES: Record<Level, Style> = { ok: 'green', warning: 'yellow', error: 'red' };

export const command = defineCommand({
  flags: { ...DB_FLAG, ...SEARCH_FLAGS, ...JSON_FLAG },
  examples: ['taps doctor', 'taps doctor --config .mcp.json --json'],
  async run(args) {
    const findings = diagnose(thisMachine(), { files: args.config, host: args.host }, args.db);
    const count = (wanted: Level): number => findings.filter(({ level }) => level === wanted).length;
    if (count('error') > 0) process.exitCode = EXIT.fail;
    const summary = `${plural(count('error'), 'error')}, ${plural(count('warning'), 'warning')}.`;
    await writeLines(args.json ? findings.map(jsonLine) : [...findings.flatMap(linesOf), '', summary]);
  },
});

function linesOf({ level, message, fix, bytes }: Diagnosis): string[] {
  const size = bytes === null ? '' : ` (${prettyBytes(bytes)})`;
  const line = `${paint(STYLES[level], level.padEnd(7))}  ${printable(message)}${size}`;
  return fix === null ? [line] : [line, `         ${paint('bold', 'To mend it:')} ${printable(fix)}`];
}
