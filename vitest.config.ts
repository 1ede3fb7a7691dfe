import { defineConfig } from 'vitest/config';

// Tests wait for events, so the timeout is only a backstop for a hang on a slow machine.
const shared = { testTimeout: 120_000, hookTimeout: 120_000, setupFiles: ['test/support/setup.ts'] };

// These would take `npm test` past ten minutes. Each starts a browser or many processes.
const SLOW = [
  'test/viewer/{all-runs,changes,markup,offline,other-users,page,page-server,problems}.test.ts',
  'test/replay/{captures,client,mock}.test.ts',
  'test/bridge/*.test.ts',
  'test/harness/{failures,run-agent,taps-run}.test.ts',
  'test/hosts/launcher.test.ts',
  'test/store/faults.test.ts',
  'test/*/*docs.test.ts',
  'test/project/{guides,examples,bench}.test.ts',
  'test/stress/*.test.ts',
];

export default defineConfig({
  test: {
    maxWorkers: '100%',
    maxConcurrency: 40,
    // The package is tested as it is shipped: loaded by Node itself, from dist.
    server: { deps: { external: [/\/dist\//] } },
    projects: [
      {
        extends: true,
        test: {
          ...shared,
          name: 'main',
          include: ['test/*/*.test.ts'],
          exclude: ['test/agents/**', 'test/real-hosts/**', ...SLOW],
        },
      },
      { extends: true, test: { ...shared, name: 'slow', include: SLOW } },
      // Last and alone: a tap has only a second for its last ingest, and dozens of processes would take it from others.
      {
        extends: true,
        test: { ...shared, name: 'crowds', include: ['test/crowds.test.ts'], sequence: { groupOrder: 1 } },
      },
      {
        extends: true,
        test: { ...shared, name: 'agents', fileParallelism: false, include: ['test/agents/*.test.ts'] },
      },
      {
        extends: true,
        test: {
          ...shared,
          name: 'hosts',
          fileParallelism: false,
          testTimeout: 600_000,
          include: ['test/real-hosts/*.test.ts'],
        },
      },
    ],
  },
});
