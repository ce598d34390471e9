import { getAgent } from '../../agents/registry.ts';
import type { Mode } from '../../domain/config/integration.ts';
import { formatMcpResult } from '../../install/mcp.ts';
import { formatModelStatus } from '../../model/destination-summary.ts';
import { formatCount } from '../../text/display.ts';
import type { SetupResult } from './run.ts';

export const MODE_DESCRIPTIONS: Record<Mode, string> = {
  active: 'it is applied, and you can veto any change',
  shadow: 'it is only logged, as a trial',
  off: 'it waits until you accept it',
};

export const ENFORCEMENT_DESCRIPTIONS: Record<SetupResult['enforcement'], string> = {
  escalate: 'a rule is enforced once the agent has ignored it',
  always: 'a rule is enforced as soon as it is learned',
  off: 'rules are only notes',
};

export const LEARN_SENDS =
  'A model, if you use one, gets your redacted turns after one that looks like a rule, and when a session ends.';

export function formatSetupSummary(result: SetupResult, credentialsPath: string, dwellHours: number): string[] {
  const { mode, hooks, commands } = result;
  const commandNames = commands.installed.map((file) => file.replace(/^.*(\/[^/]+)\.md$/, '$1'));
  return [
    'Dreaming is set up.',
    ...formatRow('Mode', [`${mode}: what a night learns ${MODE_DESCRIPTIONS[mode].replace(/^it /, '')}`]),
    ...formatRow('Model', formatModelStatus(result.model)),
    ...formatRow('Key', formatKeyLines(result, credentialsPath)),
    ...formatRow(
      'Learning',
      result.learn_between_nights ? ['after each turn, and at night', LEARN_SENDS] : ['at night only'],
    ),
    ...formatRow('Checks', [`${result.enforcement}: ${ENFORCEMENT_DESCRIPTIONS[result.enforcement]}`]),
    ...formatRow('Hooks', [
      ...hooks.map(({ agent, file }) => `${getAgent(agent).displayName}, in ${file}`),
      ...hooks.flatMap(({ agent }) => getAgent(agent).installer.setupNote ?? []),
    ]),
    ...formatRow('Commands', [
      ...(commandNames.length > 0 ? [commandNames.sort().join(' ')] : []),
      ...commands.kept.map((file) => `${file} is your own, and was left as it is`),
    ]),
    ...formatRow('MCP', result.mcp_servers.map(formatMcpResult)),
    ...formatRow('Schedule', formatScheduleLines(result)),
    '',
    ...formatFirstLearnings(result, dwellHours),
    '`dream uninstall` undoes this setup.',
  ];
}

function formatFirstLearnings({ mode, schedule }: SetupResult, dwellHours: number): string[] {
  const scheduledRun = schedule ? ` Otherwise the first night runs by ${schedule.time}.` : '';
  return [
    `Nothing is learned from your history yet. \`dream-daily\` does that now.${scheduledRun}`,
    mode === 'active'
      ? `Rules that you stated are live as soon as it ends, and the rest ${formatCount(dwellHours, 'hour')} later.`
      : 'No learning is live until you accept it: see `dream proposals`.',
  ];
}

function formatKeyLines({ key, model }: SetupResult, credentialsPath: string): string[] {
  if (key !== 'none') {
    return [
      `${key} in ${credentialsPath}, ${model.reason === 'model_declined' ? 'and not used' : 'which only you can read'}`,
    ];
  }
  if (model.reason !== 'no_api_key') return [];
  return ['none stored. An ANTHROPIC_API_KEY that you export later is used, unless you run `dream setup --no-key`'];
}

function formatScheduleLines({ schedule, schedule_problem }: SetupResult): string[] {
  if (schedule_problem) return [`not installed. ${schedule_problem.message}`, schedule_problem.fix];
  if (!schedule) return ['none; `dream schedule install` adds it'];
  return [`every night at ${schedule.time} (${schedule.scheduler})`, ...(schedule.note ? [schedule.note] : [])];
}

function formatRow(label: string, lines: string[]): string[] {
  return lines.map((line, index) => `  ${(index === 0 ? label : '').padEnd(10)}${line}`);
}
