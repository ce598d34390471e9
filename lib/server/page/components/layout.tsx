import type { ComponentChildren, VNode } from 'preact';
import { useEffect, useId } from 'preact/hooks';
import type { ResultPage } from '../../api/request.ts';
import { formatNumber } from '../format.ts';
import { setParams } from '../route.ts';

interface TitleProps {
  title: string;
  children?: ComponentChildren;
}

export function Heading({ title, text, children }: TitleProps & { text: string }): VNode {
  return (
    <div class="heading">
      <div>
        <h1>{title}</h1>
        <p class="muted">{text}</p>
      </div>
      <div class="buttons">{children}</div>
    </div>
  );
}

export function Card({ title, aside, children }: TitleProps & { aside?: ComponentChildren }): VNode {
  const id = useId();
  return (
    <section class="card" aria-labelledby={id}>
      <header>
        <h2 id={id}>{title}</h2>
        <span class="aside">{aside}</span>
      </header>
      {children}
    </section>
  );
}

/** Omits `entries` whose value is falsy. */
export function DefinitionList({ entries }: { entries: Record<string, ComponentChildren> }): VNode {
  return (
    <dl class="definition-list">
      {Object.entries(entries)
        .filter(([, value]) => value)
        .map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}

export function Pager({ page: { offset, limit, total } }: { page: ResultPage<unknown> }): VNode | null {
  // The last page ceases to exist when its items are decided or hidden.
  useEffect(() => {
    if (offset > 0 && offset >= total) setParams({ offset: Math.max(0, Math.ceil(total / limit) - 1) * limit });
  }, [offset, limit, total]);
  if (total <= limit && offset === 0) return null;
  const goToOffset = (nextOffset: number): void => {
    setParams({ offset: Math.max(0, nextOffset) });
    scrollTo(0, 0);
  };
  return (
    <nav class="pager" aria-label="Pages">
      <button type="button" disabled={offset === 0} onClick={() => goToOffset(offset - limit)}>
        Previous
      </button>
      <span class="muted">
        {formatNumber(Math.min(offset + 1, total))}–{formatNumber(Math.min(offset + limit, total))} of{' '}
        {formatNumber(total)}
      </span>
      <button type="button" disabled={offset + limit >= total} onClick={() => goToOffset(offset + limit)}>
        Next
      </button>
    </nav>
  );
}
