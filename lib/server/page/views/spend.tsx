import type { VNode } from 'preact';
import type { Status } from '../../../health/status.ts';
import { describeEstimate } from '../../../reports/cost.ts';
import { formatUsd } from '../../../text/display.ts';
import { formatTime } from '../format.ts';
import { Card } from '../components/layout.tsx';
import { Bar } from '../components/rates.tsx';

export function SpendCard({ status: { spend, daily_cap, budget_30d, generated_at } }: { status: Status }): VNode {
  const gauges = [
    // The daily cap counts UTC days, so the label gives the local time at which the current one began.
    [`Since ${formatTime(`${generated_at.slice(0, 10)}T00:00:00Z`)} (the UTC day)`, spend.today, daily_cap],
    ['Last 30 days', spend.last_30d, budget_30d],
  ] as const;
  return (
    <Card title="Spend" aside={<a href="#/settings">Change caps</a>}>
      {gauges.map(([label, spentUsd, capUsd]) => (
        <div key={label} class="gauge">
          <span>{label}</span>
          <span>
            <strong>{formatUsd(spentUsd)}</strong> <span class="muted">of {formatUsd(capUsd)}</span>
          </span>
          <Bar fraction={spentUsd / capUsd} variant="accent" />
        </div>
      ))}
      {spend.estimated_30d > 0 && <p class="muted small">{describeEstimate(spend.estimated_30d)}</p>}
    </Card>
  );
}
