import type { VNode } from 'preact';
import type { ResultPage } from '../../api/request.ts';
import { formatNumber } from '../format.ts';

export const COLLAPSED_LIMIT = 5;
const EXPANDED_LIMIT = 500;

/** Expands a list that shows the first `page.limit` of `page.total` items. */
export function ShowMore({
  page,
  onExpand,
}: {
  page: Pick<ResultPage<unknown>, 'limit' | 'total'>;
  onExpand: (limit: number) => void;
}): VNode | null {
  const { limit, total } = page;
  if (total <= limit) return null;
  if (limit >= EXPANDED_LIMIT) return <p class="muted small">And {formatNumber(total - limit)} more.</p>;
  return (
    <button type="button" class="quiet" onClick={() => onExpand(EXPANDED_LIMIT)}>
      Show {formatNumber(Math.min(total, EXPANDED_LIMIT) - limit)} more
    </button>
  );
}
