import type { VNode } from 'preact';
import type { StepRecord } from '../../../domain/run.ts';
import type { FunnelStage, RunSummary } from '../../../health/run-summary.ts';
import { formatCost } from '../../../reports/cost.ts';
import { formatStepStatus } from '../../../reports/steps.ts';
import { formatMinute, formatNumber, formatOmissions } from '../format.ts';
import { Card } from '../components/layout.tsx';
import { Bar } from '../components/rates.tsx';
import { EmptyState } from '../components/states.tsx';
import { Badge, MetadataLine } from '../components/text.tsx';

/** `step` is the step whose omissions or status are shown under the stage. */
const STAGES: { label: string; key: FunnelStage; step?: string }[] = [
  { label: 'Sessions read', key: 'sessions' },
  { label: 'Evidence found', key: 'evidence', step: 'mine' },
  { label: 'Evidence analysed', key: 'evidence_analysed' },
  { label: 'Proposals', key: 'proposals', step: 'analyze' },
  { label: 'Applied', key: 'applied', step: 'integrate' },
];

export function RunFunnel({ run }: { run: RunSummary | null }): VNode {
  if (!run) {
    return (
      <Card title="Last night">
        <EmptyState title="No night has run yet">
          A night reads your new transcripts, and keeps what is worth keeping.
        </EmptyState>
      </Card>
    );
  }
  const maxCount = Math.max(1, ...Object.values(run.funnel).map(Number));
  return (
    <Card title="Last night" aside={<a href={`#/runs?open=${run.id}`}>Receipt</a>}>
      <MetadataLine
        parts={[
          formatMinute(run.started_at),
          run.offline ? 'canned answers' : run.cost ? `cost ${formatCost(run.cost)}` : 'cost not recorded',
          run.result !== 'completed' && <Badge state={run.result} />,
        ]}
      />
      {STAGES.map(({ label, key, step: stepName }) => {
        const count = run.funnel[key];
        const step = run.steps.find(({ name }) => name === stepName);
        const remark = step && describeOmissions(step);
        return (
          <div key={key} class="gauge">
            <span>{label}</span>
            {count === null ? <span class="muted">not reached</span> : <strong>{formatNumber(count)}</strong>}
            <Bar fraction={(count ?? 0) / maxCount} variant="accent" />
            {remark && <p class="muted small">{remark}</p>}
          </div>
        );
      })}
    </Card>
  );
}

function describeOmissions(step: StepRecord): string {
  return step.status === 'ok' ? formatOmissions(step.counts) : `${step.name} ${formatStepStatus(step)}`;
}
