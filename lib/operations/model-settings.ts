import type { Environment } from '../base/environment.ts';
import { DreamError } from '../base/errors.ts';
import { getConfigValue, previewConfigEdit } from '../config/edit.ts';
import type { Context } from '../domain/context.ts';
import { chooseCodex, resetModelSettings } from '../install/backend-choices.ts';
import { chooseSubscription, type ModelChoice } from '../install/choices.ts';
import { findPriceProblem } from '../model/price-check.ts';

const MODEL_KEYS = ['map_model', 'reduce_model', 'consolidation.model'];

/** Throws if `edits`, keyed by dotted setting, name a model that the next run would refuse for lack of a price. */
export function assertPricedModels(environment: Environment, edits: Record<string, unknown>): void {
  const editedKeys = MODEL_KEYS.filter((key) =>
    Object.keys(edits).some((edited) => `${key}.`.startsWith(`${edited}.`)),
  );
  if (editedKeys.length === 0) return;
  const { config } = previewConfigEdit(environment.home, edits);
  const models = editedKeys.map((key) => getConfigValue(config, key)).filter((model) => typeof model === 'string');
  const problem = findPriceProblem({ ...environment, config }, models);
  if (problem) throw new DreamError('bad_config', `Not saved. ${problem.message}`, problem.fix);
}

/** If `edits` change `model_backend`, adds the settings that `dream setup` writes with that backend. */
export function addBackendSettings(context: Context, edits: Record<string, unknown>): Record<string, unknown> {
  const { config } = context;
  const backend = 'model_backend' in edits && previewConfigEdit(context.home, edits).config.model_backend;
  if (!backend || backend === config.model_backend) return edits;
  return { ...resetModelSettings(config, chooseBackend(context, backend)).settings, ...edits };
}

function chooseBackend(context: Context, backend: Context['config']['model_backend']): ModelChoice {
  if (backend === 'codex') return chooseCodex(context, {});
  if (backend === 'claude') return chooseSubscription(context);
  if (backend !== 'openai') return { settings: { model_backend: backend }, credentials: null };
  throw new DreamError(
    'bad_config',
    "Not saved. The `openai` backend needs a server's URL, its key and a model name.",
    'Run `dream setup --backend openai --model <name>`, which stores them together.',
  );
}
