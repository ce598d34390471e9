import { estimateAnalysis } from '../../analyze/map-reduce/estimate.ts';
import { type Counts, countBy, deduplicateBy, sumValues } from '../../base/collections.ts';
import type { Activity } from '../../domain/activity.ts';
import type { Config } from '../../domain/config.ts';
import type { Context } from '../../domain/context.ts';
import { CLIENT_COMMANDS } from '../../model/client-executable.ts';
import { mapMissingNamesakes } from '../../projects/missing-namesakes.ts';
import { isInScope } from '../../projects/scope.ts';
import { TranscriptScan } from '../../mine/transcript-scan.ts';
import { readQueue } from '../../evidence/queue.ts';
import { formatUsd, formatCount } from '../../text/display.ts';

/** The input of the next nightly run. */
export interface SetupPreview {
  /** The number of sessions with a prompt or a call, as `dream scan` counts them, per agent. */
  sessions: Counts;
  projects: number;
  evidence: number;
  /** Null when a model's price is not known. */
  estimated_usd: number | null;
  roots: string[];
}

/** Reads the transcripts that have not been mined yet. Writes and sends nothing. */
export async function previewFirstRun(context: Context, progress: (message: string) => void): Promise<SetupPreview> {
  const scan = new TranscriptScan({ ...context, progress }, false);
  const activity: Activity[] = [];
  // One call shows that a session has activity. Any of its prompts may still be retracted.
  const mined = await scan.run((rows) => {
    for (const row of deduplicateBy(rows, ({ kind, session, record }) => (kind === 'call' ? session : record)))
      activity.push(row);
  });
  const activeIds = new Set(scan.promptFilter.filterActivity(activity).map(({ session }) => session));
  const sessions = mined.sessions.filter(({ id }) => activeIds.has(id));
  const pooledProjects = mapMissingNamesakes(scan.projects.known);
  const queued = readQueue(context.home).filter(({ project }) => isInScope({ ...context, slugs: null }, project));
  const evidence = [...queued, ...mined.evidence];
  return {
    sessions: countBy(sessions, ({ agent }) => agent),
    projects: new Set(sessions.map(({ project }) => pooledProjects.get(project) ?? project)).size,
    evidence: evidence.length,
    estimated_usd: estimateAnalysis(context, evidence).usd,
    roots: mined.roots,
  };
}

export function formatSetupPreview(preview: SetupPreview, config: Config, backend: Config['model_backend']): string[] {
  const sessions = Object.entries(preview.sessions).map(([agent, count]) => `${count} from ${agent}`);
  const total = formatCount(sumValues(Object.values(preview.sessions)), 'new session');
  return [
    ...(sessions.length > 0
      ? [`Found ${total} in ${formatCount(preview.projects, 'project')} (${sessions.join(', ')}).`]
      : ['Found no new sessions in:', ...preview.roots.map((root) => `  ${root}`)]),
    ...(backend === 'none' ? [] : formatCostEstimate(preview, { ...config, model_backend: backend })),
  ];
}

function formatCostEstimate({ evidence, estimated_usd }: SetupPreview, config: Config): string[] {
  const excerpts = formatCount(evidence, 'redacted excerpt');
  const { model_backend } = config;
  if (model_backend === 'openai') return [`The next night would send ${excerpts} to the OpenAI-compatible server.`];
  if (model_backend === 'claude' || model_backend === 'codex')
    return [`The next night would send ${excerpts} through \`${CLIENT_COMMANDS[model_backend]}\`.`];
  const price = estimated_usd === null ? 'at a price that is not known' : `for about ${formatUsd(estimated_usd)}`;
  return [
    'Without an API key, Dreaming is free, sends nothing, and learns from repeated failures.',
    'With one, it also learns from what you said, by sending redacted excerpts to the model.',
    ...(evidence > 0 ? [`The next night would send ${excerpts}, ${price}.`] : []),
    `Spending stops at ${formatUsd(config.daily_cost_cap_usd)} a day and ${formatUsd(config.module_budget_usd_30d)} in 30 days; what is left waits.`,
  ];
}
