// The inputs of a trial's `claude` process: its arguments, prompt and environment variables.
import { dirname, join } from 'node:path';
import type { EnvironmentVariables } from '../base/environment.ts';
import { createDirectory } from '../base/write.ts';
import type { Context } from '../domain/context.ts';
import type { EvalTask } from '../domain/eval-task.ts';
import { readVariable } from '../model/env-file.ts';
import type { TrialJob } from './agent.ts';
import { MAX_OUTPUT_TOKENS } from './costs.ts';
import type { EvalPlan } from './plan.ts';

const CONNECTION_VARIABLE_NAMES = ['HTTPS_PROXY', 'HTTP_PROXY', 'NO_PROXY', 'NODE_EXTRA_CA_CERTS'];

// `--restricted` confines the file tools to the working directory, and loads no settings or instruction files
// other than `settingsPath`.
export function buildClientArguments(plan: EvalPlan, task: EvalTask, settingsPath: string): string[] {
  const tools = new Set(task.tools.map((rule) => rule.replace(/\(.*/, '')));
  const argumentGroups = [
    ['-p', '--restricted', '--settings', settingsPath, '--strict-mcp-config', '--disable-slash-commands'],
    ['--no-session-persistence', '--output-format', 'json', '--model', plan.model],
    ['--max-budget-usd', String(plan.sessionCapUsd), '--permission-mode', 'dontAsk'],
    ['--tools', [...tools].join(','), '--allowedTools', ...task.tools],
  ];
  return argumentGroups.flat();
}

// The client runs a prompt that starts with `/` as a command.
export function buildTaskPrompt({ task, facts }: TrialJob): string {
  const factLines = facts.length > 0 ? ['Facts about this project:', ...facts.map((fact) => `- ${fact}`), ''] : [];
  return [...factLines, `Task: ${task.prompt}`].join('\n');
}

export function buildClientEnv(context: Context, scratchDirectory: string): EnvironmentVariables {
  // Trials share HOME, where hooks cache their bundle if the package directory is read-only.
  // Each trial has its own CLAUDE_CONFIG_DIR.
  const [HOME, TMPDIR] = [join(dirname(scratchDirectory), 'home'), join(scratchDirectory, 'tmp')];
  for (const directory of [HOME, TMPDIR]) createDirectory(directory);
  return {
    ...getConnectionEnv(context),
    HOME,
    TMPDIR,
    CLAUDE_CONFIG_DIR: join(scratchDirectory, 'claude'),
    PATH: `${context.env.PATH ?? '/usr/bin:/bin'}:${dirname(process.execPath)}`,
    LANG: context.env.LANG,
    DREAM_NOW: context.now().toISOString(),
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    CLAUDE_CODE_DISABLE_AUTO_MEMORY: '1',
    CLAUDE_CODE_MAX_RETRIES: String(context.config.model_retries),
    CLAUDE_CODE_MAX_OUTPUT_TOKENS: String(MAX_OUTPUT_TOKENS),
  };
}

/** The proxy and CA certificate variables, from the environment or the home's `.env`. */
export function getConnectionEnv(context: Pick<Context, 'home' | 'env'>): EnvironmentVariables {
  return Object.fromEntries(
    CONNECTION_VARIABLE_NAMES.map((name) => [name, readVariable(context, name) ?? context.env[name.toLowerCase()]]),
  );
}
