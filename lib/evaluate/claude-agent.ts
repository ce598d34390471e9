import { closeSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import * as z from 'zod';
import { DreamError } from '../base/errors.ts';
import { parseJson, writeJson } from '../base/json.ts';
import { readText } from '../base/read.ts';
import type { Context } from '../domain/context.ts';
import { findClientExecutable } from '../model/client-executable.ts';
import { isStartupFailure } from '../model/providers/claude-cli/client-exit.ts';
import { type Credentials, toVariables } from '../model/credentials.ts';
import { requireEvalCredentials } from '../model/destination.ts';
import { createModelProblem } from '../model/failures.ts';
import { usageSchema } from '../model/providers/anthropic/message.ts';
import { computeCost, countPromptTokens } from '../model/prices.ts';
import { readDeliveries } from '../evidence/deliveries.ts';
import { type EvalAgent, type TrialJob, createNotExecutedResult, type AgentResult } from './agent.ts';
import { expectsDelivery, createArmHome } from './arm-home.ts';
import { buildClientArguments, buildTaskPrompt, buildClientEnv } from './confinement.ts';
import { requirePrice, estimateMaxSessionCost } from './costs.ts';
import type { EvalBudget } from './budget.ts';
import type { EvalDependencies } from './dependencies.ts';
import type { EvalPlan } from './plan.ts';

const NO_DELIVERY_MESSAGE =
  'The hooks delivered no learning. Check token_budget and max_results, and run `dream doctor`.';

const clientResultSchema = z.object({
  subtype: z.string(),
  is_error: z.boolean(),
  result: z.string().default(''),
  num_turns: z.int(),
  total_cost_usd: z.number().min(0),
  usage: usageSchema,
});

interface ClientOutput {
  stdout: string;
  /** Reported if `stdout` does not match `clientResultSchema`. */
  errorMessage: string;
  mayBeBilled: boolean;
}

export interface ClaudeAgentOptions {
  context: Context;
  plan: EvalPlan;
  budget: EvalBudget;
  signal: AbortSignal;
  createHookSettings: EvalDependencies['createHookSettings'];
}

/** An agent that runs the user's `claude`. Throws, before any spend, if the executable or the API key is missing. */
export function createClaudeAgent(options: ClaudeAgentOptions): EvalAgent {
  const { context, plan, budget } = options;
  const executable = findClientExecutable(context, 'claude');
  if (!executable) {
    const detail = context.config.claude_path ?? 'it is not on PATH, in ~/.local/bin or in ~/.claude/local';
    const { code, message, fix } = createModelProblem('claude_not_found', detail);
    throw new DreamError(code, message, fix);
  }
  const credentials = requireEvalCredentials(context);
  return (job) =>
    budget.runWithAllCaps(estimateMaxSessionCost(context.config, plan, job.task), () =>
      runClaude(options, executable, credentials, job),
    );
}

async function runClaude(
  options: ClaudeAgentOptions,
  executable: string,
  credentials: Credentials,
  job: TrialJob,
): Promise<AgentResult> {
  const { context, plan } = options;
  const home = createArmHome(context, job);
  const settingsPath = join(job.scratchDirectory, 'settings.json');
  writeJson(
    settingsPath,
    options.createHookSettings(home, context.config.guard || job.learnings.some(({ guard }) => guard)),
  );
  const clientOutput = await spawnClient(
    options,
    [executable, ...buildClientArguments(plan, job.task, settingsPath)],
    credentials,
    job,
  );
  const parsed = parseJson(clientOutput.stdout, clientResultSchema);
  // The cost of a killed or crashed session is unknown, so it is charged the maximum.
  if (!parsed.ok)
    return createNotExecutedResult(
      clientOutput.errorMessage,
      clientOutput.mayBeBilled ? estimateMaxSessionCost(context.config, plan, job.task) : 0,
    );
  return toAgentResult(options, job, parsed.value, [
    ...new Set(readDeliveries(home).flatMap(({ learnings }) => learnings)),
  ]);
}

async function spawnClient(
  { context, plan, signal }: ClaudeAgentOptions,
  [executable, ...args]: [string, ...string[]],
  credentials: Credentials,
  job: TrialJob,
): Promise<ClientOutput> {
  // Output goes to files, because an orphaned child process would hold a pipe open past the timeout.
  const outputPaths = [join(job.scratchDirectory, 'stdout'), join(job.scratchDirectory, 'stderr')] as const;
  const [stdoutFd, stderrFd] = [openSync(outputPaths[0], 'w'), openSync(outputPaths[1], 'w')];
  const processResult = await execa(executable, args, {
    cwd: job.workDirectory,
    input: buildTaskPrompt(job),
    stdio: ['pipe', stdoutFd, stderrFd] as ['pipe', 1, 2],
    env: { ...buildClientEnv(context, job.scratchDirectory), ...toVariables(credentials) },
    extendEnv: false,
    timeout: Math.ceil(plan.sessionTimeoutSeconds * 1000),
    cancelSignal: signal,
    reject: false,
  });
  closeSync(stdoutFd);
  closeSync(stderrFd);
  const [stdout = '', stderr] = outputPaths.map((path) =>
    readText(path)?.replaceAll(credentials.key, '[REDACTED:key]').trim(),
  );
  const errorMessage = processResult.timedOut
    ? `The claude process timed out after ${plan.sessionTimeoutSeconds} seconds.`
    : stderr ||
      stdout ||
      `The claude process exited with ${processResult.code ?? processResult.signal ?? `status ${processResult.exitCode}`}.`;
  return {
    stdout,
    errorMessage,
    mayBeBilled:
      processResult.timedOut ||
      processResult.isCanceled ||
      !isStartupFailure(processResult.exitCode, processResult.signal, errorMessage),
  };
}

function toAgentResult(
  { context, plan }: ClaudeAgentOptions,
  job: TrialJob,
  clientResult: z.infer<typeof clientResultSchema>,
  delivered: string[],
): AgentResult {
  const { subtype, result, usage } = clientResult;
  const cost_usd = Math.max(clientResult.total_cost_usd, computeCost(requirePrice(context.config, plan.model), usage));
  // A session that reached `sessionCapUsd` counts as executed, because a learning may have caused it to loop.
  if (clientResult.is_error && subtype !== 'error_max_budget_usd')
    return createNotExecutedResult(result || subtype, cost_usd);
  if (delivered.length === 0 && expectsDelivery(context, job.learnings))
    return createNotExecutedResult(NO_DELIVERY_MESSAGE, cost_usd);
  const input_tokens = countPromptTokens(usage);
  return { failure: null, output: result || subtype, delivered, turns: clientResult.num_turns, input_tokens, cost_usd };
}
