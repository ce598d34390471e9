import type { ComponentChildren, VNode } from 'preact';
import { useState } from 'preact/hooks';
import { Card } from './layout.tsx';
import { COLLAPSED_LIMIT, ShowMore } from './show-more.tsx';

interface ListCardProps {
  title: string;
  aside: ComponentChildren;
  emptyText?: string;
  rows: VNode[];
}

/** Shows the first of `rows`, which are list items, until the user expands it. */
export function ListCard({ title, aside, emptyText, rows }: ListCardProps): VNode {
  const [limit, setLimit] = useState(COLLAPSED_LIMIT);
  return (
    <Card title={title} aside={aside}>
      {rows.length > 0 ? <ul class="rows findings">{rows.slice(0, limit)}</ul> : <p class="muted">{emptyText}</p>}
      <ShowMore page={{ limit, total: rows.length }} onExpand={setLimit} />
    </Card>
  );
}
