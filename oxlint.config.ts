import { defineConfig, type OxlintOverride } from 'oxlint';

/** A directory of `lib/` imports only from earlier rows. */
const LAYERS = [
  ['base', 'text'],
  ['domain'],
  ['config', 'projects', 'triggers', 'journal'],
  ['model', 'evidence', 'learnings', 'runs'],
  ['agents', 'proposals'],
  [
    'mine',
    'analyze',
    'audit',
    'consolidate',
    'integrate',
    'recurrence',
    'recall',
    'evaluate',
    'exchange',
    'sync',
    'install',
  ],
  ['health'],
  ['reports'],
  ['pipeline', 'operations'],
  ['cli', 'hooks', 'server', 'mcp'],
];
/** Only the last row may use these. */
const PROCESS_PROPERTIES = ['argv', 'env', 'exit', 'exitCode'].map((property) => ({ object: 'process', property }));

function createLayerOverride(directories: string[], rowIndex: number): OxlintOverride {
  const pattern = {
    regex: `^(\\.\\./)+(${LAYERS.slice(rowIndex).flat().join('|')})/`,
    message: 'A directory imports only from the rows above it (docs/development.md).',
  };
  const isEntryPoint = rowIndex === LAYERS.length - 1;
  return {
    files: directories.map((directory) => `lib/${directory}/**`),
    rules: {
      'no-restricted-imports': ['error', { patterns: [pattern] }],
      'no-restricted-properties': isEntryPoint ? 'off' : ['error', ...PROCESS_PROPERTIES],
    },
  };
}

export default defineConfig({
  plugins: ['typescript', 'import', 'oxc', 'unicorn', 'vitest'],
  categories: { correctness: 'error' },
  ignorePatterns: ['dist', 'fixtures'],
  rules: {
    'import/no-cycle': 'error',
    'vitest/valid-expect': ['error', { maxArgs: 2 }],
    'vitest/no-conditional-expect': 'off',
    eqeqeq: 'error',
    'prefer-const': 'error',
    'typescript/no-explicit-any': 'error',
    'typescript/no-non-null-assertion': 'error',
    'typescript/no-misused-promises': 'error',
    'typescript/switch-exhaustiveness-check': ['error', { considerDefaultExhaustiveForUnions: true }],
    'typescript/explicit-function-return-type': ['error', { allowExpressions: true }],
  },
  overrides: [
    ...LAYERS.map(createLayerOverride),
    // These two commands start another entry point.
    { files: ['lib/cli/commands/serve.ts', 'lib/cli/commands/mcp.ts'], rules: { 'no-restricted-imports': 'off' } },
    { files: ['test/**', 'bin/**'], rules: { 'typescript/explicit-function-return-type': 'off' } },
  ],
});
