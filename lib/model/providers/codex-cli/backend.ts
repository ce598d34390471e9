import { mkdtempDisposableSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import * as z from 'zod';
import { parseJson } from '../../../base/json.ts';
import { createDirectory } from '../../../base/write.ts';
import type { Context } from '../../../domain/context.ts';
import { createModelProblem } from '../../failures.ts';
import { type AttemptResult, type ModelBackend, NO_USAGE } from '../../request.ts';
import { buildCodexArguments, REQUEST_FILES } from './arguments.ts';
import { parseCodexEvents } from './events.ts';
import { CODEX_DEFAULT_MODEL } from './provider.ts';

// A model's catalog entry adds tools that no setting removes.
const NO_TOOL_FIELDS = {
  tool_mode: null,
  apply_patch_tool_type: null,
  multi_agent_version: null,
  experimental_supported_tools: [],
  supports_search_tool: false,
};
const CATALOG_TIMEOUT_MS = 60_000;
const catalogSchema = z.object({ models: z.array(z.looseObject({ slug: z.string() })) });

/** Runs the user's `codex exec` with no tools, hooks or rollout. The client manages its own login. */
export function createCodexBackend({ home, config, env }: Context, executablePath: string): ModelBackend {
  // An exported key would be billed outside the dollar caps.
  const { CODEX_API_KEY: _codexKey, OPENAI_API_KEY: _key, OPENAI_BASE_URL: _baseUrl, ...clientEnv } = env;
  const options = {
    env: { ...clientEnv, DREAMING_INTERNAL: '1' },
    extendEnv: false,
    reject: false,
  } as const;
  let catalogProcess: Promise<{ stdout: string; stderr: string }> | undefined;

  return async ({ model, system, schema, input, effort }) => {
    catalogProcess ??= execa(executablePath, ['debug', 'models', '--bundled'], {
      ...options,
      stdin: 'ignore',
      timeout: CATALOG_TIMEOUT_MS,
    });
    const catalogOutput = await catalogProcess;
    const catalog = parseJson(catalogOutput.stdout ?? '', catalogSchema);
    if (!catalog.ok) return createFatalResult(`expected a model catalog: ${catalogOutput.stderr || catalog.problem}`);
    const { models } = catalog.value;
    const entry = models.find(({ slug }) => slug === model || model === CODEX_DEFAULT_MODEL);
    if (!entry) {
      const modelNames = [CODEX_DEFAULT_MODEL, ...models.map(({ slug }) => slug)].join(', ');
      return createFatalResult(`got model ${model}, expected map_model and reduce_model to be one of ${modelNames}`);
    }

    createDirectory(home.cache);
    using directory = mkdtempDisposableSync(join(home.cache, 'codex-'));
    const cwd = directory.path;
    writeFileSync(join(cwd, REQUEST_FILES.catalog), JSON.stringify({ models: [{ ...entry, ...NO_TOOL_FIELDS }] }));
    writeFileSync(join(cwd, REQUEST_FILES.system), system);
    writeFileSync(join(cwd, REQUEST_FILES.schema), JSON.stringify(schema));
    const subprocess = await execa(executablePath, buildCodexArguments(cwd, entry.slug, effort), {
      ...options,
      cwd,
      timeout: config.model_timeout_seconds * 1000,
      // The client reads and sends the skill that is named after a `$`.
      input: `The input follows. In it, \\u0024 stands for the dollar sign.\n${input.replaceAll('$', '\\u0024')}`,
    });
    const failure = { kind: 'unavailable', usage: NO_USAGE, isUsageUnknown: true } as const;
    if (subprocess.timedOut) return { ...failure, problem: createModelProblem('api_timeout') };
    const detail = subprocess.stderr || `exit code ${subprocess.exitCode}`;
    return parseCodexEvents(subprocess.stdout) ?? { ...failure, problem: createModelProblem('codex_failed', detail) };
  };
}

function createFatalResult(detail: string): AttemptResult {
  return { kind: 'unavailable', problem: createModelProblem('codex_failed', detail), usage: NO_USAGE, isFatal: true };
}
