import { findClientExecutable } from '../../client-executable.ts';
import { createModelProblem } from '../../failures.ts';
import type { Provider } from '../provider.ts';

/** The model name that stands for the default model of the installed client. */
export const CODEX_DEFAULT_MODEL = 'codex-default';

interface CodexDestination {
  backend: 'codex';
  executablePath: string;
}

export const CODEX_CLI_PROVIDER: Provider<CodexDestination> = {
  resolveDestination(context) {
    const executablePath = findClientExecutable(context, 'codex');
    if (executablePath) return { backend: 'codex', executablePath };
    return { backend: 'none', problem: createModelProblem('codex_not_found', context.config.codex_path ?? '') };
  },

  summarizeDestination: ({ executablePath }) => ({
    base_url: null,
    description: `redacted excerpts and learnings go through ${executablePath} to OpenAI, with its own login`,
  }),

  isPriceOptional: () => true,

  async createCaller(context, { executablePath }) {
    const { createClientLimit } = await import('../../client-limit.ts');
    const { createMeteredCaller } = await import('../../caller.ts');
    const { createCodexBackend } = await import('./backend.ts');
    return createMeteredCaller(context, createCodexBackend(context, executablePath), [
      createClientLimit(context, 'codex'),
    ]);
  },
};
