import type { VNode } from 'preact';
import type { RecurrenceRow } from '../../../recurrence/summary.ts';
import type { RecurrenceTimeline } from '../../../recurrence/timeline.ts';
import type { LearningDetail } from '../../api/learnings.ts';
import { useApi } from '../data.ts';
import { formatDay } from '../format.ts';
import { Card } from '../components/layout.tsx';
import { RateComparison } from '../components/rates.tsx';
import { AsyncContent, EmptyState } from '../components/states.tsx';
import { Badge } from '../components/text.tsx';
import { TimelineChart } from '../components/timeline-chart.tsx';
import { getLearningPath } from '../route.ts';

export function EffectCard({ detail }: { detail: LearningDetail }): VNode {
  const { recurrence, learning } = detail;
  const loadState = useApi<RecurrenceTimeline>(`${getLearningPath(learning.id)}/timeline`);
  const isLive = learning.state === 'live';
  return (
    <Card title="Did the mistake stop?" aside={recurrence && isLive && <Badge state={recurrence.verdict} />}>
      {recurrence && (
        <>
          <p class="muted small">{describeComparison(recurrence)}</p>
          <RateComparison row={recurrence} />
        </>
      )}
      {recurrence?.advice && isLive && <p>Agents get this learning and still make the mistake. {getAdvice(detail)}</p>}
      <AsyncContent loadState={loadState}>
        {(timeline) =>
          timeline.periods.length > 0 ? (
            <TimelineChart timeline={timeline} showsTotal={!recurrence} />
          ) : timeline.measurable ? (
            <EmptyState title="No sessions to look at">
              The timeline fills as nights read this project's sessions.
            </EmptyState>
          ) : (
            <EmptyState title="It cannot be measured">
              Edit it, and give it a check or say what its mistake looks like.
            </EmptyState>
          )
        }
      </AsyncContent>
    </Card>
  );
}

function describeComparison({ unit, since }: RecurrenceRow): string {
  return `How many ${unit}s had the mistake before and since ${formatDay(since)}, without those that it was learned from.`;
}

/** Names only steps that the user has not taken. */
function getAdvice({ learning: { check, trigger }, is_guarded }: LearningDetail): string {
  if (check) return 'Reword it, or look at its check.';
  return trigger && !is_guarded ? 'Reword it, or turn the guard on.' : 'Reword it, or give it a check.';
}
