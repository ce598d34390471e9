import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { StepRecord } from '../../../domain/run.ts';
import { getStepResult } from '../../../domain/run-result.ts';
import { createRevertAction } from '../revert-action.ts';
import { describeReasonCode } from '../../../reports/reasons.ts';
import { formatCounts } from '../../../reports/steps.ts';
import { formatCount } from '../../../text/display.ts';
import type { RunDetail } from '../../api/runs.ts';
import type { PageAction } from '../actions.ts';
import { sendRequest } from '../client.ts';
import { useApi } from '../data.ts';
import { capitalizeText, formatDuration, formatOmissions } from '../format.ts';
import { ChangeList } from '../components/changes.tsx';
import { ConsolidationDetails } from '../components/consolidation-details.tsx';
import { ActionButton } from '../components/feedback.tsx';
import { COLLAPSED_LIMIT, ShowMore } from '../components/show-more.tsx';
import { AsyncContent, ProblemMessage } from '../components/states.tsx';
import { Badge } from '../components/text.tsx';

export function RunDetails({ id }: { id: string }): VNode {
  const path = `/runs/${id}`;
  const showAction: PageAction = {
    perform: () => sendRequest('PATCH', path, { hidden: false }),
    successMessage: 'It is back in the history.',
  };
  const hideAction: PageAction = {
    perform: () => sendRequest('PATCH', path, { hidden: true }),
    successMessage: 'Hidden. Its changes and the audit trail stay.',
    undo: showAction,
  };
  return (
    <div class="run-details">
      <AsyncContent loadState={useApi<RunDetail>(path)}>
        {({ steps, batches, dream: consolidation, hidden }) => (
          <>
            {batches.map((batch) => (
              <BatchSection key={batch.batch} {...batch} />
            ))}
            {consolidation && (
              <section>
                <header>
                  <h3>Consolidation</h3>
                  <a href={`#/proposals/consolidation?dream=${consolidation.dream_id}`}>See the diff</a>
                </header>
                <ConsolidationDetails record={consolidation} showsProblems={false} />
              </section>
            )}
            <section>
              <header>
                <h3>Steps</h3>
              </header>
              <ol class="steps">{steps.map(renderStep)}</ol>
            </section>
            <ActionButton action={hidden ? showAction : hideAction}>
              {hidden ? 'Show in history' : 'Hide from history'}
            </ActionButton>
          </>
        )}
      </AsyncContent>
    </div>
  );
}

function BatchSection({ batch, size, standing: effectiveCount, changes }: RunDetail['batches'][number]): VNode {
  const [limit, setLimit] = useState(COLLAPSED_LIMIT);
  return (
    <section>
      <header>
        <h3>
          {formatCount(size, 'change')}{' '}
          <span class="muted">{changes[0]?.actor === 'person' ? 'that you accepted' : `in batch ${batch}`}</span>
        </h3>
        {effectiveCount > 0 && (
          <ActionButton variant="danger" action={createRevertAction(batch, effectiveCount)}>
            Revert
          </ActionButton>
        )}
      </header>
      <ChangeList changes={changes.slice(0, limit)} />
      <ShowMore page={{ limit, total: size }} onExpand={setLimit} />
    </section>
  );
}

function renderStep(step: StepRecord): VNode {
  const { name, reason, counts, problems, duration_ms } = step;
  const lines = [reason && describeReasonCode(reason), formatCounts(counts), formatOmissions(counts)];
  return (
    <li key={name}>
      <strong>{name}</strong>
      <Badge state={getStepResult(step)} />
      <div>
        {lines.map((line) => line && <p key={line}>{capitalizeText(line)}</p>)}
        {problems.map((problem) => (
          <ProblemMessage key={problem.code + problem.message} problem={problem} />
        ))}
      </div>
      <span class="muted">{formatDuration(duration_ms)}</span>
    </li>
  );
}
