import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { ResultPage } from '../../api/request.ts';
import type { ChangeView } from '../../api/views.ts';
import { useApi } from '../data.ts';
import { ChangeList } from '../components/changes.tsx';
import { Card } from '../components/layout.tsx';
import { COLLAPSED_LIMIT, ShowMore } from '../components/show-more.tsx';
import { AsyncContent, EmptyState } from '../components/states.tsx';

export function RecentChangesCard(): VNode {
  const [limit, setLimit] = useState(COLLAPSED_LIMIT);
  return (
    <Card title="Recent changes" aside={<a href="#/learnings">All learnings</a>}>
      <AsyncContent loadState={useApi<ResultPage<ChangeView>>(`/changes?limit=${limit}`)}>
        {(page) =>
          page.total > 0 ? (
            <>
              <ChangeList changes={page.items} />
              <ShowMore page={page} onExpand={setLimit} />
            </>
          ) : (
            <EmptyState title="Nothing changed by itself this week">
              What Dreaming learns or retires by itself shows here, ready to be vetoed.
            </EmptyState>
          )
        }
      </AsyncContent>
    </Card>
  );
}
