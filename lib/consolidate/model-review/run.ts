import { listOpenReviewDrafts } from '../history.ts';
import { REVIEW_DETECTOR } from '../registry.ts';
import { toDreamError, ModelReviewer } from './reviewer.ts';
import { isModelAbsent } from '../../model/destination.ts';
import { type Model, openModel } from '../../model/model.ts';
import { truncateEnd } from '../../text/truncate.ts';
import { formatUsd, formatCount } from '../../text/display.ts';
import type { ConsolidationContext } from '../recorder.ts';

const MAX_SUMMARY_CHARS = 2000;

/** A nightly run reviews one batch, and a manual run all of them. Each batch is saved before the next starts. */
export async function runModelReview(consolidation: ConsolidationContext): Promise<void> {
  const { context, plan, snapshot, proposalSet, recorder } = consolidation;
  const { record } = recorder;
  const scopedIds = new Set(snapshot.learnings.map(({ id }) => id));
  const openDrafts = listOpenReviewDrafts(context.home, snapshot.store);
  proposalSet.add(
    REVIEW_DETECTOR,
    openDrafts.filter(({ targets }) => targets.every(({ id }) => scopedIds.has(id))),
  );

  const openResult = openModel(context);
  if (!openResult.ok) {
    // An unconfigured model is not an error, unless `plan.detectors` requests the review.
    if (!isModelAbsent(openResult.problem) || plan.detectors) throw toDreamError(openResult.problem);
    record.notes.push(`No model looked for paraphrases and outdated wording. ${openResult.problem.message}`);
    return;
  }
  const reviewer = new ModelReviewer(context, snapshot, ({ id }) => !proposalSet.changesSubject(id));
  recorder.reviewer = reviewer;
  Object.assign(record, {
    model: reviewer.modelName,
    prompt_hash: reviewer.prompt.hash,
    to_review: reviewer.queue.size,
  });
  if (reviewer.queue.size === 0) return;
  if (context.dryRun) {
    const { entryCount, tokenCount, costUsd, input } = await reviewer.previewBatch();
    record.notes.push(
      `Nothing was sent. The first batch would send ${formatCount(entryCount, 'learning')} to ${reviewer.modelName}: about ${formatCount(tokenCount, 'token')}, or ${formatUsd(costUsd)} before the answer.`,
    );
    // A manual dry run stores its record, which must not contain a copy of the learnings.
    if (plan.trigger === 'nightly') record.notes.push(`The review would send prompts/consolidate.md and: ${input}`);
    return;
  }
  recorder.save();
  do await reviewBatch(consolidation, reviewer, openResult.model);
  while (plan.trigger === 'manual' && reviewer.queue.size > 0);
}

async function reviewBatch(
  {
    context,
    proposalSet,
    recorder,
    runAbortable,
  }: Pick<ConsolidationContext, 'context' | 'proposalSet' | 'recorder' | 'runAbortable'>,
  reviewer: ModelReviewer,
  model: Model,
): Promise<void> {
  const { record } = recorder;
  context.progress(`Consolidating: ${reviewer.modelName} has reviewed ${record.reviewed} of ${record.to_review}`);
  const batch = await runAbortable(() => reviewer.reviewBatch(model));
  proposalSet.add(REVIEW_DETECTOR, batch.drafts);
  for (const reason of batch.dropReasons) proposalSet.drop(reason);
  record.reviewed += batch.reviewed.length;
  record.summary = truncateEnd(`${record.summary}\n\n${batch.summary}`.trim(), MAX_SUMMARY_CHARS);
  // In this order, a kill between the two repeats a review and loses no proposal.
  recorder.save();
  reviewer.reviewLog.add(batch.reviewed);
}
