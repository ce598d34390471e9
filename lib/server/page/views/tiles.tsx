import type { VNode } from 'preact';
import type { Status } from '../../../health/status.ts';
import { formatCount } from '../../../text/display.ts';
import { formatDay, formatNumber } from '../format.ts';

/** Each tile links to the list of the items that it counts. */
export function Tiles({ status: { learnings, pending_count, oldest_pending } }: { status: Status }): VNode {
  const oldest = oldest_pending ? `the oldest from ${formatDay(oldest_pending)}` : 'nothing to decide';
  const tiles = [
    ['#/learnings?state=today', 'Learned today', learnings.learned_today, 'since midnight'],
    ['#/learnings?state=live', 'Live learnings', learnings.live, `in ${formatCount(learnings.projects, 'project')}`],
    ['#/learnings?state=dwelling', 'Changes dwelling', learnings.dwelling, 'not yet in effect'],
    ['#/proposals', 'Proposals waiting', pending_count, oldest],
  ] as const;
  return (
    <div class="tiles">
      {tiles.map(([href, label, count, note]) => (
        <a key={href} class="card tile" href={href}>
          <span>{label}</span> <strong>{formatNumber(count)}</strong> <span class="muted small">{note}</span>
        </a>
      ))}
    </div>
  );
}
