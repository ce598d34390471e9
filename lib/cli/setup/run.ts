import { DreamError, type ErrorDetails, toErrorDetails } from '../../base/errors.ts';
import type { Mode } from '../../domain/config/integration.ts';
import type { Config } from '../../domain/config.ts';
import type { Context } from '../../domain/context.ts';
import type { ModelStatus } from '../../model/destination-summary.ts';
import { getModelStatus } from '../../model/status.ts';
import { installSchedule, type Schedule } from '../../install/schedule/install.ts';
import { DEFAULT_TIME, parseTime } from '../../install/schedule/time.ts';
import { chooseSubscription, type SetupChoices, hasStoredKey, recommendChoices } from '../../install/choices.ts';
import { validateHookFiles, type InstallResult, installIntegrations } from '../../install/install.ts';
import { openContext } from '../../config/load.ts';
import { readInstallation } from '../../install/installation.ts';
import { listPendingMcpCommands, type McpResult, registerMcpServers } from '../../install/mcp.ts';
import { type CommonFlags, openCliContext, printResult, showProgress } from '../command.ts';
import { chooseBackendFromFlags, formatBackendOffers } from './backend-flags.ts';
import { resetModelSettings } from '../../install/backend-choices.ts';
import { formatSetupSummary } from './summary.ts';
import { type SetupPreview, previewFirstRun, formatSetupPreview } from './preview.ts';

export interface SetupFlags extends CommonFlags {
  yes?: boolean;
  mode?: Mode;
  enforcement?: Config['enforcement'];
  time?: string;
  schedule: boolean;
  mcp: boolean;
  /** Undefined with neither `--key` nor `--no-key`. */
  key?: boolean;
  subscription?: boolean;
  backend?: 'codex' | 'openai';
  model?: string;
  baseUrl?: string;
  contextTokens?: string;
  learnBetweenNights?: boolean;
  /** False for an agent whose `--no-<id>` flag was passed. */
  [agentId: string]: unknown;
}

export interface SetupPlan extends SetupChoices {
  /** Null leaves the schedule unchanged. */
  time: string | null;
  registersMcp: boolean;
}

export interface SetupResult extends InstallResult {
  found: SetupPreview;
  mode: Mode;
  learn_between_nights: boolean;
  enforcement: Config['enforcement'];
  key: 'stored' | 'kept' | 'none';
  model: ModelStatus;
  mcp_servers: McpResult[];
  /** The commands that register the MCP server where setup could not. */
  mcp: string[];
  schedule: (Schedule & { note?: string }) | null;
  schedule_problem: ErrorDetails | null;
}

export async function runSetup(flags: SetupFlags): Promise<void> {
  if (!flags.yes && (flags.json || !process.stdin.isTTY || !process.stdout.isTTY)) {
    throw new DreamError(
      'not_interactive',
      'Setup without --yes needs a terminal on stdin and stdout, and cannot be combined with --json.',
      'Run `dream setup --yes`.',
    );
  }
  const context = openCliContext(flags);
  const proposed = createDefaultPlan(context, flags);
  validateHookFiles(context, proposed.agents);
  const preview = await previewFirstRun(context, showProgress);
  showProgress('');
  if (!flags.json)
    printResult(flags, preview, () => [
      ...formatSetupPreview(preview, context.config, proposed.settings.model_backend ?? context.config.model_backend),
      ...(flags.yes && !flags.backend ? formatBackendOffers(context) : []),
      ...(flags.yes && flags.mcp ? listPendingMcpCommands(context, proposed.agents) : []).map(
        (command) => `Setup runs: ${command}`,
      ),
      '',
    ]);
  const plan = flags.yes ? proposed : await (await import('./prompts.ts')).promptForSetupPlan(context, proposed, flags);

  const installed = installIntegrations(context, resetModelSettings(context.config, plan));
  const mcpResults = plan.registersMcp ? registerMcpServers(context, plan.agents) : [];
  const key = plan.credentials === null ? (hasStoredKey(context.home) ? 'kept' : 'none') : 'stored';
  const scheduleResult = await tryInstallSchedule(context, plan.time);
  const model = getModelStatus(openContext(context));
  const result: SetupResult = {
    found: preview,
    mode: plan.mode,
    learn_between_nights: plan.learnsBetweenNights,
    enforcement: plan.enforcement,
    key,
    model,
    ...installed,
    mcp_servers: mcpResults,
    mcp: mcpResults.flatMap((mcpResult) => (mcpResult.state === 'failed' ? mcpResult.command : [])),
    ...scheduleResult,
  };
  printResult(flags, result, () =>
    formatSetupSummary(result, context.home.env, context.config.optimistic_integration.dwell_hours),
  );
}

function createDefaultPlan(context: Context, flags: SetupFlags): SetupPlan {
  const { mode, agents, learnsBetweenNights, enforcement, ...modelChoice } = recommendChoices(context, flags.key);
  const time = flags.time ?? readInstallation(context.home).schedule?.time ?? DEFAULT_TIME;
  parseTime(time);
  return {
    ...(chooseBackendFromFlags(context, flags) ?? (flags.subscription ? chooseSubscription(context) : modelChoice)),
    learnsBetweenNights: flags.learnBetweenNights ?? learnsBetweenNights,
    mode: flags.mode ?? mode,
    enforcement: flags.enforcement ?? enforcement,
    agents: agents.filter((agent) => flags[agent] !== false),
    time: flags.schedule ? time : null,
    registersMcp: flags.mcp,
  };
}

// Reports a scheduler error instead of throwing it, so that setup succeeds on a machine without one, such as a container.
async function tryInstallSchedule(
  context: Context,
  time: string | null,
): Promise<Pick<SetupResult, 'schedule' | 'schedule_problem'>> {
  if (time === null) return { schedule: readInstallation(context.home).schedule, schedule_problem: null };
  try {
    return { schedule: await installSchedule(context, { time }), schedule_problem: null };
  } catch (error) {
    if (!(error instanceof DreamError)) throw error;
    return { schedule: null, schedule_problem: toErrorDetails(error) };
  }
}
