import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { RecurrenceSummary } from '../../../recurrence/summary.ts';
import { describeEffect } from '../../../reports/effect.ts';
import type { RecurrenceOverview } from '../../api/overview.ts';
import { useApi } from '../data.ts';
import { formatProject } from '../format.ts';
import { Card } from '../components/layout.tsx';
import { RateComparison } from '../components/rates.tsx';
import { COLLAPSED_LIMIT, ShowMore } from '../components/show-more.tsx';
import { AsyncContent, EmptyState } from '../components/states.tsx';
import { Badge, MetadataLine, Prose } from '../components/text.tsx';
import { getLearningPath } from '../route.ts';

export function RecurrenceCard({ effect }: { effect: RecurrenceSummary[] }): VNode {
  const [limit, setLimit] = useState(COLLAPSED_LIMIT);
  const loadState = useApi<RecurrenceOverview>(`/recurrence?limit=${limit}`);
  return (
    <Card title="Did the mistakes stop?" aside={Boolean(loadState.data?.total) && 'How often each mistake was made'}>
      <AsyncContent loadState={loadState}>
        {({ items, total }) =>
          total === 0 ? (
            <EmptyState title="Nothing is measured yet">
              Once sessions have received a learning, each night compares how often its mistake occurs with how often it
              did before.
            </EmptyState>
          ) : (
            <>
              <div class="headlines">{effect.map(renderHeadline)}</div>
              <ul class="rows">
                {items.map((row) => (
                  <li key={row.id}>
                    <a class="row measured" href={`#${getLearningPath(row.id)}`}>
                      <span>
                        <span class="clamp">
                          <Prose text={row.content} />
                        </span>
                        <MetadataLine
                          parts={[
                            formatProject(row.project),
                            <Badge state={row.state === 'live' ? row.verdict : row.state} />,
                          ]}
                        />
                      </span>
                      <RateComparison row={row} />
                    </a>
                  </li>
                ))}
              </ul>
              <ShowMore page={{ limit, total }} onExpand={setLimit} />
            </>
          )
        }
      </AsyncContent>
    </Card>
  );
}

function renderHeadline(summary: RecurrenceSummary): VNode {
  const { headline, subject, details } = describeEffect(summary);
  return (
    <p key={summary.origin}>
      <strong>{headline}</strong>
      <span>{subject}</span>
      <span class="muted small">{details}</span>
    </p>
  );
}
