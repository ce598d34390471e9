import type { RunCost } from '../model/spend.ts';
import { formatUsd } from '../text/display.ts';

export function formatCost({ usd, estimated_usd }: RunCost): string {
  if (estimated_usd === 0) return formatUsd(usd);
  return `${formatUsd(usd)} (${estimated_usd < usd ? `${formatUsd(estimated_usd)} of it ` : ''}estimated)`;
}

export function describeEstimate(estimatedUsd: number): string {
  return `${formatUsd(estimatedUsd)} is an estimate: a call that is unfinished, or was stopped, counts at its maximum cost.`;
}
