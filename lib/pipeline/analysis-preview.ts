import { estimateAnalysis } from '../analyze/map-reduce/estimate.ts';
import { deduplicateBy } from '../base/collections.ts';
import type { StepContext } from '../domain/context.ts';
import { isInScope } from '../projects/scope.ts';
import { mergeDuplicateEvidence } from '../domain/evidence.ts';
import { createSuccessOutcome } from '../domain/outcome.ts';
import type { Outcome } from '../domain/run.ts';
import { previewMining } from '../mine/history.ts';
import { openModel } from '../model/model.ts';
import { findDestinationPrice } from '../model/destination.ts';
import { createUnknownPriceProblem } from '../model/prices.ts';
import { getModelProblems } from '../model/status.ts';
import { readQueue } from '../evidence/queue.ts';
import { formatUsd, formatCount } from '../text/display.ts';

/** Describes the requests that analysis would send, including evidence that is not mined yet, and estimates their cost. */
export async function previewAnalysis(context: StepContext): Promise<Outcome> {
  const { config, home } = context;
  const miningPreview = await previewMining(context);
  const evidence = mergeDuplicateEvidence([...readQueue(home), ...miningPreview.evidence]).filter(({ project }) =>
    isInScope(context, project),
  );
  const { requests, calls, usd } = estimateAnalysis(context, evidence);
  const openResult = openModel(context);
  const unpricedModels = [...new Set([config.map_model, config.reduce_model])].filter(
    (model) => !findDestinationPrice(context, model),
  );
  const problems = [
    ...(openResult.ok ? [] : getModelProblems(home, openResult.problem)),
    ...unpricedModels.map(createUnknownPriceProblem),
  ];

  const capsText = `${formatUsd(config.daily_cost_cap_usd)} a day and ${formatUsd(config.module_budget_usd_30d)} in 30 days`;
  const priceText = usd === null ? 'an unknown price' : `about ${formatUsd(usd)} (the caps are ${capsText})`;
  const notes = [
    ...(openResult.ok ? [] : ['No model is in use, so the night sends nothing. With a model:']),
    ...requests.map(
      ({ model, input }, index) => `Map call ${index + 1} would send ${model} prompts/map.md and: ${input}`,
    ),
    evidence.length === 0
      ? 'There is no new evidence to send.'
      : `Would send ${formatCount(evidence.length, 'piece')} of evidence in about ${formatCount(calls, 'call')}, for ${priceText}. Reduce calls depend on the map answers. They repeat parts of the evidence, with related learnings, earlier candidates and refused lessons with their quotes, similar lessons of other projects, and matching lines of your instruction files.`,
  ];
  const counts = {
    evidence: evidence.length,
    calls,
    ...(usd === null ? {} : { estimated_usd: Number(usd.toFixed(4)) }),
  };
  return createSuccessOutcome({ counts, notes, problems: deduplicateBy(problems, ({ code }) => code) });
}
