import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

// `unit` needs only Node. Each other suite needs programs that its own npm script installs or starts.
const SUITES = ['conformance', 'hosts', 'frameworks', 'browser', 'replicas', 'install', 'meaning'];
const limits = { testTimeout: 120_000, hookTimeout: 300_000 };
const project = (name, include, exclude = []) => ({
  test: { name, include: [include], exclude: ['**/node_modules/**', ...exclude], ...limits },
});

export default defineConfig({
  test: {
    // Most tests wait for child processes, so no core is kept free.
    maxWorkers: availableParallelism(),
    projects: [
      project('unit', 'test/**/*.test.js', ['test/suites/**']),
      ...SUITES.map((name) => project(name, `test/suites/${name}/**/*.test.js`)),
      project('host-tables', 'test/suites/hosts/tables/write.js'),
    ],
  },
});
