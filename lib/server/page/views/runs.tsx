import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { sumValues } from '../../../base/collections.ts';
import type { Run } from '../../../domain/run.ts';
import type { RunSummary } from '../../../health/run-summary.ts';
import { formatCost } from '../../../reports/cost.ts';
import { formatCount } from '../../../text/display.ts';
import type { RunList } from '../../api/runs.ts';
import { sendRequest } from '../client.ts';
import { useApi } from '../data.ts';
import { formatDuration, formatMinute } from '../format.ts';
import { ActionButton } from '../components/feedback.tsx';
import { Card, Heading, Pager } from '../components/layout.tsx';
import { ConsolidateButton, RunButton } from '../components/run-buttons.tsx';
import { AsyncContent, EmptyState } from '../components/states.tsx';
import { Badge, MetadataLine } from '../components/text.tsx';
import { getParam, setParams, appendParams } from '../route.ts';
import { RunDetails } from './run-details.tsx';

const RUN_KIND_LABELS: Record<Run['kind'], string> = {
  night: 'Night',
  step: 'Single step',
  consolidate: 'Consolidation',
  learn: 'Between nights',
};
const HEADLINE_COUNTS = [
  ['sessions', 'session', 'sessions'],
  ['proposals', 'proposal', 'proposals'],
  ['applied', 'applied', 'applied'],
] as const;

export function RunsView(): VNode {
  const hidden = getParam('hidden');
  const loadState = useApi<RunList>(appendParams('/runs', { hidden, offset: getParam('offset'), limit: 20 }));
  return (
    <>
      <Heading
        title="Runs"
        text="A run that you start here is the same as a scheduled one, and spends within the same caps."
      >
        <ConsolidateButton />
        <RunButton />
      </Heading>
      <AsyncContent loadState={loadState}>
        {(list) => {
          const running = list.items.find(({ state }) => state === 'running');
          const finishedRuns = list.items.filter((run) => run !== running);
          const hiddenToggle = (
            <button type="button" class="quiet" onClick={() => setParams({ hidden: hidden ? '' : 'true', offset: 0 })}>
              {hidden ? 'Leave out' : 'Show'} {formatCount(list.hidden_count, 'hidden run')}
            </button>
          );
          return (
            <>
              {running && <RunProgress run={running} plan={list.plan} />}
              <Card title="History" aside={list.hidden_count > 0 && hiddenToggle}>
                {finishedRuns.length === 0 && (
                  <EmptyState title="No runs to show">
                    Press Run now, or let <code>dream setup</code> schedule a run for each night.
                  </EmptyState>
                )}
                <ul class="rows">
                  {finishedRuns.map((run) => (
                    <FinishedRun key={run.id} run={run} />
                  ))}
                </ul>
              </Card>
              <Pager page={list} />
            </>
          );
        }}
      </AsyncContent>
    </>
  );
}

function RunProgress({ run, plan }: { run: Run; plan: readonly string[] }): VNode {
  const { id, kind, steps, current_step, started_at } = run;
  const stepNames =
    kind === 'night' ? plan : [...steps.map(({ name }) => name), ...(current_step ? [current_step] : [])];
  const stopAction = {
    perform: () => sendRequest('POST', `/runs/${id}/stop`),
    successMessage: 'Stopping. What is finished is kept.',
  };
  const getStepState = (name: string): string =>
    name === current_step ? 'running' : (steps.find((step) => step.name === name)?.status ?? 'waiting');
  return (
    <Card
      title={`${RUN_KIND_LABELS[kind]} in progress`}
      aside={
        <ActionButton variant="danger" action={stopAction}>
          Stop
        </ActionButton>
      }
    >
      <div aria-live="polite">
        <MetadataLine
          parts={[
            `Started ${formatMinute(started_at)}`,
            `${steps.length} of ${formatCount(stepNames.length, 'step')} done`,
          ]}
        />
      </div>
      <progress aria-label="Steps done" max={stepNames.length} value={steps.length} />
      <ol class="plan">
        {stepNames.map((name) => (
          <li key={name} class={getStepState(name)} aria-current={name === current_step ? 'step' : undefined}>
            {name === current_step && <span class="spinner" />}
            {name}
            <span class="visually-hidden">: {getStepState(name)}</span>
          </li>
        ))}
      </ol>
    </Card>
  );
}

function FinishedRun({ run }: { run: RunSummary }): VNode {
  const { id, kind, result, funnel, cost, steps, started_at, current_step, offline, hidden } = run;
  const [isOpen, setIsOpen] = useState(getParam('open') === id);
  const counts = HEADLINE_COUNTS.map(([key, singular, plural]) => {
    const count = funnel[key] ?? 0;
    return count > 0 && formatCount(count, singular, plural);
  });
  return (
    <li>
      <details open={isOpen} onToggle={(event) => setIsOpen(event.currentTarget.open)}>
        <summary class="row split">
          <span>
            <strong>{formatMinute(started_at)}</strong>
            <MetadataLine
              parts={[
                RUN_KIND_LABELS[kind],
                kind === 'step' && steps[0]?.name,
                ...counts,
                cost && cost.usd > 0 && formatCost(cost),
                current_step
                  ? `ended during ${current_step}`
                  : formatDuration(sumValues(steps.map((step) => step.duration_ms))),
                offline && 'canned answers',
              ]}
            />
          </span>
          <span class="badges">
            {hidden && <Badge state="hidden" />}
            <Badge state={result} />
          </span>
        </summary>
        {isOpen && <RunDetails id={id} />}
      </details>
    </li>
  );
}
