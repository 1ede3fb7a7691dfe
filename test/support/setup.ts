import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, vi } from 'vitest';

// No test may see the real home folder, or the variables of a tap that it happens to run under.
const root = mkdtempSync(join(tmpdir(), 'taps-test-'));
Object.assign(process.env, { HOME: root, USERPROFILE: root, TMPDIR: root, TAPS_PARENT: 'none' });
for (const name of ['TAPS_DB', 'TAPS_RUN', 'NODE_EXTRA_CA_CERTS', 'NO_COLOR', 'FORCE_COLOR', 'npm_command'])
  delete process.env[name];

// A tap that is ending may still add a file, and Node's own retries do not list the folder again.
afterAll(() => vi.waitFor(() => rmSync(root, { recursive: true, force: true }), { timeout: 9000 }));
