import { serveRecordings } from '../../mcp-server/server.js';
import { locateDatabase } from '../../store/location.js';
import { defineCommand } from '../command.js';
import { READ_FLAGS } from '../flags.js';
import { outputStream } from '../output.js';
import { interruptible } from '../user-input.js';

export const command = defineCommand({
  flags: READ_FLAGS,
  examples: ['taps mcp', 'taps mcp --file bug-report.ndjson'],
  run: ({ db }) => interruptible((signal) => serveRecordings(locateDatabase(db), outputStream(), signal)),
});
