import { defineConfig } from 'vitest/config';

// Tests wait for events, so the timeout is only a backstop for a hang on a slow machine.
const shared = { testTimeout: 120_000, hookTimeout: 120_000, setupFiles: ['test/support/setup.ts'] };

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
          exclude: ['test/agents/**', 'test/real-hosts/**'],
        },
      },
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
