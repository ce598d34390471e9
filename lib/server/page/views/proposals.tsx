import type { VNode } from 'preact';
import type { ProposalView } from '../../api/proposals.ts';
import type { ResultPage } from '../../api/request.ts';
import { sendRequest } from '../client.ts';
import { useApi } from '../data.ts';
import { Heading, Pager } from '../components/layout.tsx';
import { AsyncContent, EmptyState } from '../components/states.tsx';
import { Tabs } from '../components/tabs.tsx';
import { getParam, appendParams } from '../route.ts';
import { ConsolidationsView } from './consolidations.tsx';
import { PAGE_SIZE, ProposalQueue } from './queue.tsx';

const TAB_LABELS = { pending: 'Waiting', consolidation: 'Consolidation', held: 'Held back', decided: 'Decided' };
const EMPTY_MESSAGES = new Map([
  ['pending', ['No proposals wait', 'A night proposes what it finds. Unless integration is active, it waits here.']],
  ['held', ['Nothing was held back', 'What the rails put off or turn down shows here, and you can overrule them.']],
  ['decided', ['Nothing was decided yet', 'Accepted and rejected proposals show here.']],
]);

export function ProposalsView({ tab }: { tab: string }): VNode {
  return (
    <>
      <Heading title="Proposals" text="Changes to the learnings. What you accept takes effect at once." />
      <Tabs label="Kinds of proposal" basePath="/proposals" tabLabels={TAB_LABELS} currentTab={tab} />
      {tab === 'consolidation' ? <ConsolidationsView /> : <PipelineProposals key={tab} status={tab} />}
    </>
  );
}

function PipelineProposals({ status }: { status: string }): VNode {
  const loadState = useApi<ResultPage<ProposalView>>(
    appendParams('/proposals', { status, offset: getParam('offset'), limit: PAGE_SIZE }),
  );
  const [title = '', text] = EMPTY_MESSAGES.get(status) ?? [];
  return (
    <AsyncContent loadState={loadState}>
      {(page) =>
        page.total === 0 ? (
          <div class="card">
            <EmptyState title={title}>{text}</EmptyState>
          </div>
        ) : (
          <>
            <ProposalQueue
              proposals={page.items}
              submitDecision={(id, decision) => sendRequest('POST', `/proposals/${encodeURIComponent(id)}/${decision}`)}
            />
            <Pager page={page} />
          </>
        )
      }
    </AsyncContent>
  );
}
