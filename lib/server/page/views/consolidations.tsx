import type { VNode } from 'preact';
import type { ConsolidationRecord } from '../../../domain/consolidation.ts';
import { formatCount } from '../../../text/display.ts';
import type { ConsolidationPage } from '../../api/consolidations.ts';
import type { ResultPage } from '../../api/request.ts';
import type { PageAction } from '../actions.ts';
import { sendRequest } from '../client.ts';
import { useApi } from '../data.ts';
import { formatMinute } from '../format.ts';
import { ConsolidationDetails } from '../components/consolidation-details.tsx';
import { ActionButton } from '../components/feedback.tsx';
import { Pager } from '../components/layout.tsx';
import { ConsolidateButton } from '../components/run-buttons.tsx';
import { AsyncContent, EmptyState } from '../components/states.tsx';
import { createRevertAction } from '../revert-action.ts';
import { getParam, setParams, appendParams } from '../route.ts';
import { PAGE_SIZE, ProposalQueue } from './queue.tsx';

export function ConsolidationsView(): VNode {
  return (
    <AsyncContent loadState={useApi<ResultPage<ConsolidationRecord>>('/dreams?limit=500')}>
      {({ items }) => {
        const id = getParam('dream') || items[0]?.dream_id;
        return id ? (
          <>
            <div class="heading">
              <select
                aria-label="Consolidation"
                value={id}
                onChange={(event) => setParams({ dream: event.currentTarget.value, offset: 0 })}
              >
                {items.map(({ dream_id, started_at, proposals_count }) => (
                  <option key={dream_id} value={dream_id}>
                    {formatMinute(started_at)}: {formatCount(proposals_count, 'proposal')}
                  </option>
                ))}
              </select>
              <ConsolidateButton />
            </div>
            <ConsolidationDiff key={id} path={`/dreams/${encodeURIComponent(id)}`} />
          </>
        ) : (
          <div class="card">
            <EmptyState title="No consolidation has run yet">
              It looks for duplicate, stale and proven learnings, and writes a diff for you to accept.
              <ConsolidateButton />
            </EmptyState>
          </div>
        );
      }}
    </AsyncContent>
  );
}

function ConsolidationDiff({ path }: { path: string }): VNode {
  const loadState = useApi<ConsolidationPage>(appendParams(path, { offset: getParam('offset'), limit: PAGE_SIZE }));
  const createAcceptAllAction = (openIds: string[]): PageAction => ({
    confirm: {
      title: `Accept ${formatCount(openIds.length, 'proposal')}?`,
      text: 'They are applied as one batch, which you can revert.',
      buttonLabel: 'Accept',
    },
    perform: () => sendRequest('POST', `${path}/decide`, { apply: openIds }),
    successMessage: 'Accepted.',
  });
  return (
    <AsyncContent loadState={loadState}>
      {(page) => (
        <>
          <div class="card">
            {page.receipt && <ConsolidationDetails record={page.receipt} />}
            {page.total === 0 && page.receipt?.state === 'completed' && (
              <EmptyState title="Nothing to tidy">This consolidation found nothing to change.</EmptyState>
            )}
            <div class="buttons">
              {page.open.length > 1 && (
                <ActionButton action={createAcceptAllAction(page.open)}>Accept all {page.open.length}</ActionButton>
              )}
              {page.applied_count > 0 && (
                <ActionButton variant="danger" action={createRevertAction(page.dream_id, page.applied_count)}>
                  Revert {page.applied_count} applied
                </ActionButton>
              )}
            </div>
          </div>
          <ProposalQueue
            proposals={page.items}
            submitDecision={(id, decision) => sendRequest('POST', `${path}/decide`, { [decision]: [id] })}
          />
          <Pager page={page} />
        </>
      )}
    </AsyncContent>
  );
}
