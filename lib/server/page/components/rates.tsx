import type { VNode } from 'preact';
import type { RateInterval, RecurrenceRow } from '../../../recurrence/summary.ts';
import { formatPercent } from '../format.ts';

/** The fraction of trials with the mistake, before and with the learning. A full bar is 100%. */
export function RateComparison({ row }: { row: RecurrenceRow }): VNode {
  return (
    <span class="rates">
      <RateBar label="Before" rate={row.before} unit={row.unit} />
      <RateBar label="With it" rate={row.after} unit={row.unit} variant="accent" />
    </span>
  );
}

function RateBar({
  label,
  rate,
  unit,
  variant,
}: {
  label: string;
  rate: RateInterval;
  unit: RecurrenceRow['unit'];
  variant?: string;
}): VNode {
  return (
    <span class="rate" title={`95% interval: ${formatPercent(rate.low)} to ${formatPercent(rate.high)}`}>
      <span>{label} </span>
      <Bar fraction={rate.rate} variant={variant} />
      <span>
        {rate.trials > 0 ? `${rate.violations} of ${rate.trials}` : 'no'}
        <span class={unit === 'session' && rate.trials > 0 ? 'visually-hidden' : ''}> {unit}s</span>
        <span class="visually-hidden">.</span>
      </span>
    </span>
  );
}

export function Bar({ fraction, variant = '' }: { fraction: number; variant?: string | undefined }): VNode {
  return (
    <span class={`bar ${variant}`} aria-hidden="true">
      {fraction > 0 && <span style={{ width: formatPercent(Math.min(1, fraction)) }} />}
    </span>
  );
}
