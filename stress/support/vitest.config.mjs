import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    testTimeout: 300_000,
    maxWorkers: 2,
    setupFiles: ['test/support/setup.ts', 'stress/support/more-cases.mjs'],
    server: { deps: { external: [/\/dist\//] } },
  },
});
