import { type Command, Option } from 'commander';
import { AGENTS, DEFAULT_AGENT } from '../../agents/registry.ts';
import { modeSchema } from '../../domain/config/integration.ts';
import { recallSettings } from '../../domain/config/recall.ts';
import { DEFAULT_TIME } from '../../install/schedule/time.ts';
import { defineCommand } from '../command.ts';
import type { SetupFlags } from '../setup/run.ts';

export function registerCommand(program: Command): void {
  const command = defineCommand(program, {
    usage: 'setup',
    summary:
      'Choose the model and mode, and install the hooks, slash commands, MCP server and schedule. Safe to repeat',
    example: 'dream setup --yes --mode shadow --no-schedule',
  })
    .option('-y, --yes', 'skip the prompts, and use the recommended values')
    .addOption(new Option('--mode <mode>', 'default: the current mode, else active').choices(modeSchema.options))
    .addOption(
      new Option(
        '--enforcement <when>',
        'when a learned check is enforced (default: the current setting, else escalate)',
      ).choices(recallSettings.enforcement.unwrap().options),
    )
    .option('--time <HH:MM>', `the time of the nightly run (default: the current schedule's, else ${DEFAULT_TIME})`)
    .option('--no-schedule', 'do not schedule the nightly run')
    .option('--no-mcp', 'do not register the MCP server with the agents')
    .option('--key', 'use the API with your key, also after an earlier --no-key')
    .option('--no-key', 'use no API key, neither a stored one nor ANTHROPIC_API_KEY, and record that choice')
    .addOption(new Option('--subscription', 'use your Claude subscription, through `claude -p`').conflicts('key'))
    .addOption(
      new Option('--backend <name>', 'use your own `codex exec`, or an OpenAI-compatible server, which may be local')
        .choices(['codex', 'openai'])
        .conflicts(['key', 'subscription']),
    )
    .option('--model <name>', 'with --backend: the model')
    .option('--base-url <url>', 'with --backend openai: the server (default: the first one found)')
    .option('--context-tokens <count>', "with --backend: the model's context size")
    .option('--learn-between-nights', 'learn after each turn (default: your earlier choice, else yes)')
    .option('--no-learn-between-nights', 'learn only at night');
  for (const { id, displayName } of AGENTS.filter((agent) => agent !== DEFAULT_AGENT)) {
    command.option(`--no-${id}`, `install no hooks for ${displayName}`);
  }
  command.action(async (flags: SetupFlags) => (await import('../setup/run.ts')).runSetup(flags));
}
