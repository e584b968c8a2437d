import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

const suite = (name: string, include: string[], seconds: number) => ({
  test: {
    name,
    include,
    testTimeout: seconds * 1000,
    hookTimeout: seconds * 1000,
    isolate: false,
    experimental: { fsModuleCache: true },
  },
});

export default defineConfig({
  test: {
    globalSetup: 'test/support/build.ts',
    // Tests of daemons wait about as much as they work.
    maxWorkers: Math.min(availableParallelism() + 1, 8),
    projects: [
      // These two need only Node, and make up `npm test`.
      suite('unit', ['packages/*/test/**/*.test.ts', 'test/fuzz/*.test.ts'], 60),
      suite('fleet', ['test/fleet/**/*.test.ts'], 60),
      // Needs the npm registry.
      suite('install', ['test/install/**/*.test.ts'], 300),
      // Needs root, to make a throwaway copy of the host.
      suite('host', ['test/host/**/*.test.ts'], 300),
      // Needs the pinned releases of Salt.
      suite('interop', ['test/interop/**/*.test.ts'], 300),
    ],
  },
});
