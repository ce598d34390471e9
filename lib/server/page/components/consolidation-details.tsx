import type { VNode } from 'preact';
import type { ConsolidationRecord } from '../../../domain/consolidation.ts';
import { getResult } from '../../../domain/run-result.ts';
import { formatUsd, formatCount } from '../../../text/display.ts';
import { formatDuration } from '../format.ts';
import { ProblemMessage } from './states.tsx';
import { Badge, MetadataLine, Prose } from './text.tsx';

export function ConsolidationDetails({
  record,
  showsProblems = true,
}: {
  record: ConsolidationRecord;
  showsProblems?: boolean;
}): VNode {
  const { proposals_count, model, reviewed, to_review, cost_usd, duration_ms, summary, problems } = record;
  return (
    <>
      <MetadataLine
        parts={[
          formatCount(proposals_count, 'proposal'),
          model ? `${model} reviewed ${reviewed} of ${to_review}` : 'no model was asked',
          formatUsd(cost_usd),
          formatDuration(duration_ms),
          <Badge state={getResult(record)} />,
        ]}
      />
      {summary && (
        <p>
          <Prose text={summary} />
        </p>
      )}
      {showsProblems && problems.map((problem) => <ProblemMessage key={problem.code} problem={problem} />)}
    </>
  );
}
