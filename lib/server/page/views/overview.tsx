import type { ComponentChildren, VNode } from 'preact';
import type { Overview } from '../../api/overview.ts';
import type { SetupItem } from '../../../health/setup-state.ts';
import { type LoadState, useApi } from '../data.ts';
import { AsyncContent } from '../components/states.tsx';
import { ChecksCard } from './checks.tsx';
import { RunFunnel } from './funnel.tsx';
import { HealthSummary } from './health.tsx';
import { RecentChangesCard } from './recent-changes.tsx';
import { RecurrenceCard } from './recurrence.tsx';
import { ScanResults } from './scan.tsx';
import { SetupCard } from './setup.tsx';
import { SpendCard } from './spend.tsx';
import { Tiles } from './tiles.tsx';

export function OverviewView({ status }: { status: LoadState<Overview> }): VNode {
  const setupItems = useApi<{ items: SetupItem[] }>('/setup').data?.items ?? [];
  const isSetupIncomplete = setupItems.some(({ is_done, is_required }) => is_required && !is_done);
  const setupCard = isSetupIncomplete && <SetupCard items={setupItems} />;
  return (
    <AsyncContent loadState={status}>
      {(overview) => (
        <>
          <HealthSummary overview={overview} isSetupIncomplete={isSetupIncomplete} />
          {overview.journal_readable &&
            (isUnused(overview) ? (
              <FirstUseCards setupCard={setupCard} />
            ) : (
              <StatusCards overview={overview} setupCard={setupCard} />
            ))}
          <p class="muted small">Home: {overview.home}</p>
        </>
      )}
    </AsyncContent>
  );
}

function isUnused({ last_night, learnings, pending_count }: Overview): boolean {
  return !last_night && learnings.live + learnings.dwelling + pending_count === 0;
}

function FirstUseCards({ setupCard }: { setupCard: ComponentChildren }): VNode {
  return (
    <div class={setupCard ? 'columns first-use' : undefined}>
      <ScanResults />
      {setupCard}
    </div>
  );
}

function StatusCards({ overview, setupCard }: { overview: Overview; setupCard: ComponentChildren }): VNode {
  return (
    <>
      <Tiles status={overview} />
      <div class="columns">
        <div class="stack">
          <RecurrenceCard effect={overview.effect} />
          <ChecksCard usage={overview.check_usage_text} />
          <RecentChangesCard />
        </div>
        <div class="stack">
          {setupCard}
          <RunFunnel run={overview.last_night} />
          <SpendCard status={overview} />
        </div>
      </div>
    </>
  );
}
