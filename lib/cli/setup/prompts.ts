import { confirm, isCancel, password, select, text } from '@clack/prompts';
import { getAgent } from '../../agents/registry.ts';
import { DreamError, toErrorDetails } from '../../base/errors.ts';
import type { Mode } from '../../domain/config/integration.ts';
import type { Config } from '../../domain/config.ts';
import type { Context } from '../../domain/context.ts';
import {
  DEFAULT_BASE_URL,
  formatUrl,
  isUsableKey,
  isUsableUrl,
  readShellBaseUrl,
  readStoredCredentials,
} from '../../model/credentials.ts';
import { findClientExecutable } from '../../model/client-executable.ts';
import { chooseCodex, chooseOpenai, findOpenaiServers, LOCAL_CONTEXT_TOKENS } from '../../install/backend-choices.ts';
import { MIN_CONTEXT_TOKENS } from '../../domain/config/model.ts';
import { isContextSize } from './backend-flags.ts';
import { parseTime } from '../../install/schedule/time.ts';
import {
  chooseSubscription,
  findSubscriptionProblem,
  type ModelChoice,
  recommendModel,
} from '../../install/choices.ts';
import { readInstallation } from '../../install/installation.ts';
import { listPendingMcpCommands } from '../../install/mcp.ts';
import type { SetupPlan, SetupFlags } from './run.ts';
import { ENFORCEMENT_DESCRIPTIONS, LEARN_SENDS, MODE_DESCRIPTIONS } from './summary.ts';

/** Prompts for each choice in `proposed` that `flags` does not set. Writes nothing. */
export async function promptForSetupPlan(context: Context, proposed: SetupPlan, flags: SetupFlags): Promise<SetupPlan> {
  const isModelChosen = flags.subscription || flags.backend !== undefined || flags.key === false;
  const modelChoice = isModelChosen ? {} : await promptForModel(context, flags);
  const mode = flags.mode ?? (await promptForMode(proposed.mode));
  const learnQuestion = {
    message: `Learn between nights (recommended)? A rule that you type then holds within seconds. ${LEARN_SENDS}`,
    initialValue: proposed.learnsBetweenNights,
  };
  const learnsBetweenNights = flags.learnBetweenNights ?? (await awaitAnswer(confirm(learnQuestion)));
  const enforcement = flags.enforcement ?? (await promptForEnforcement(proposed.enforcement));
  // Does not prompt for what is already installed; only `dream uninstall` removes it.
  const { hooks, schedule } = readInstallation(context.home);
  const agents: string[] = [];
  for (const agent of proposed.agents) {
    const message = `Give ${getAgent(agent).displayName} the learnings, through its hooks?`;
    if (hooks.some((hook) => hook.agent === agent) || (await awaitAnswer(confirm({ message })))) agents.push(agent);
  }
  const registersMcp = proposed.registersMcp && (await promptForMcp(listPendingMcpCommands(context, agents)));
  const time =
    proposed.time === null || flags.time ? proposed.time : await promptForTime(proposed.time, schedule !== null);
  return { ...proposed, ...modelChoice, mode, learnsBetweenNights, enforcement, agents, registersMcp, time };
}

async function promptForMcp(commands: string[]): Promise<boolean> {
  if (commands.length === 0) return true;
  const message = `Let the agent search the learnings, through an MCP server? Setup then runs:\n${commands.join('\n')}`;
  return awaitAnswer(confirm({ message }));
}

async function promptForModel(context: Context, flags: SetupFlags): Promise<ModelChoice> {
  const backend = flags.key ? 'api' : await promptForBackend(context);
  if (backend === 'claude') return chooseSubscription(context);
  if (backend === 'codex') return chooseCodex(context, {});
  if (backend === 'openai') return promptForOpenai(context);
  const noKeyChoice: ModelChoice = {
    settings: { model_backend: 'none', claude_use_api_key: false },
    credentials: null,
  };
  if (backend === 'none') return noKeyChoice;
  const { settings, credentials } = recommendModel(context, true);
  const stored = readStoredCredentials(context.home);
  if (credentials !== null && stored.key === null) {
    const message = `Store and use the key in ANTHROPIC_API_KEY, for ${formatUrl(credentials.baseUrl)}?`;
    if (await awaitAnswer(confirm({ message }))) return { settings, credentials };
  }
  const key = await promptForKey(stored.key !== null);
  if (key === null) return stored.key === null ? noKeyChoice : { settings, credentials };
  const baseUrl = await awaitAnswer(
    text({
      message: 'Base URL of the API that this key belongs to',
      initialValue: stored.baseUrl ?? readShellBaseUrl(context.env) ?? DEFAULT_BASE_URL,
      validate: (value = '') => (isUsableUrl(value.trim()) ? undefined : 'Expected an http or https URL.'),
    }),
  );
  return { settings, credentials: { key, baseUrl: baseUrl.trim() } };
}

function promptForBackend(context: Context): Promise<Config['model_backend']> {
  const hasClient = findSubscriptionProblem(context) === null;
  const serverNames = findOpenaiServers(context).map(({ name }) => name);
  const options: { value: Config['model_backend']; label: string }[] = [
    { value: 'api', label: 'An API key, under a spending cap' },
    ...(hasClient ? [{ value: 'claude' as const, label: 'Your Claude subscription, through `claude -p`' }] : []),
    ...(findClientExecutable(context, 'codex')
      ? [{ value: 'codex' as const, label: 'Your Codex login, through `codex exec`' }]
      : []),
    ...(serverNames.length > 0
      ? [{ value: 'openai' as const, label: `An OpenAI-compatible server (${serverNames.join(', ')})` }]
      : []),
    { value: 'none', label: 'None: learn only from failed calls and explicit rules, and send nothing' },
  ];
  const message = 'Which model should read redacted excerpts and learnings?';
  return awaitAnswer(select({ message, options, initialValue: context.config.model_backend }));
}

async function promptForOpenai(context: Context): Promise<ModelChoice> {
  const { model_backend, map_model, model_context_tokens } = context.config;
  const options = findOpenaiServers(context).map(({ name, baseUrl }) => ({
    value: baseUrl,
    label: `${formatUrl(baseUrl)} (${name})`,
  }));
  const baseUrl = await awaitAnswer(
    select({ message: 'Which server? A key that is paired with it is stored too.', options }),
  );
  const currentModel = model_backend === 'openai' ? map_model : '';
  const model = await awaitAnswer(
    text({
      message: 'Model name',
      initialValue: currentModel,
      validate: (value) => (value?.trim() ? undefined : 'Expected a model name.'),
    }),
  );
  const contextTokens = await awaitAnswer(
    text({
      message: 'Context size that the server gives this model, in tokens',
      initialValue: String(model_context_tokens ?? LOCAL_CONTEXT_TOKENS),
      validate: (value) =>
        isContextSize(value) ? undefined : `Expected an integer of at least ${MIN_CONTEXT_TOKENS}.`,
    }),
  );
  const changedModel = model.trim() === currentModel ? undefined : model.trim();
  return chooseOpenai(context, { baseUrl, model: changedModel, contextTokens: Number(contextTokens) });
}

async function promptForKey(isKeyStored: boolean): Promise<string | null> {
  const input = await awaitAnswer(
    password({
      message: `API key (Enter ${isKeyStored ? 'keeps the stored one' : 'for none'})`,
      validate: (value) =>
        !value?.trim() || isUsableKey(value.trim())
          ? undefined
          : 'Expected an API key of letters, digits and _.~+/=:- only.',
    }),
  );
  return input?.trim() || null;
}

function promptForMode(initialValue: Mode): Promise<Mode> {
  const options = (['active', 'shadow', 'off'] as const).map((value) => ({
    value,
    label: `${value}${value === 'active' ? ' (recommended)' : ''}: ${MODE_DESCRIPTIONS[value]}`,
  }));
  return awaitAnswer(select({ message: 'What should happen to what a night learns?', options, initialValue }));
}

function promptForEnforcement(initialValue: Config['enforcement']): Promise<Config['enforcement']> {
  const options = (['escalate', 'always', 'off'] as const).map((value) => ({
    value,
    label: `${value}${value === 'escalate' ? ' (recommended)' : ''}: ${ENFORCEMENT_DESCRIPTIONS[value]}`,
  }));
  const message = 'Should a call that breaks one of your rules be refused once?';
  return awaitAnswer(select({ message, options, initialValue }));
}

async function promptForTime(initialValue: string, isScheduled: boolean): Promise<string | null> {
  if (!isScheduled && !(await awaitAnswer(confirm({ message: 'Run it every night?' })))) return null;
  const validate = (value = ''): string | undefined => {
    try {
      return void parseTime(value);
    } catch (error) {
      return toErrorDetails(error).fix;
    }
  };
  return awaitAnswer(
    text({ message: 'At what time should the night run? A missed one is caught up.', initialValue, validate }),
  );
}

async function awaitAnswer<T>(prompt: Promise<T>): Promise<Exclude<T, symbol>> {
  const answer = await prompt;
  if (isCancel(answer)) throw new DreamError('cancelled', 'Setup was cancelled.', 'Nothing was changed.');
  return answer as Exclude<T, symbol>;
}
