import { defineConfig } from 'vitest/config';

// Most tests start real processes, so the limits only catch hangs.
const limits = { testTimeout: 180_000, hookTimeout: 300_000 };

// Directories in `test/` by suite name. These download something or take long, so `npm test` leaves them out.
const EXTRA_SUITES = { client: 'client', browser: 'browser', install: 'package', soak: 'soak' };
// On a new machine, the first test that uses an agent client also installs it.
const EXTRA_TEST_TIMEOUT_MS = 600_000;

export default defineConfig({
  test: {
    // Tests mostly wait for the processes that they start.
    maxWorkers: '100%',
    globalSetup: 'test/support/bundle-once.ts',
    projects: [
      {
        test: {
          ...limits,
          name: 'main',
          include: ['test/**/*.test.ts'],
          exclude: [`test/{${Object.values(EXTRA_SUITES).join()}}/**`],
        },
      },
      ...Object.entries(EXTRA_SUITES).map(([name, directory]) => ({
        test: { ...limits, name, include: [`test/${directory}/**/*.test.ts`], testTimeout: EXTRA_TEST_TIMEOUT_MS },
      })),
    ],
  },
});
