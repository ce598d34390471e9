import type { ComponentChildren, VNode } from 'preact';
import type { ErrorDetails } from '../../../base/errors.ts';
import type { LoadState } from '../data.ts';
import { PAGE_FIXES } from '../fixes.ts';
import { Prose } from './text.tsx';

export function EmptyState({ title, children }: { title: string; children: ComponentChildren }): VNode {
  return (
    <div class="empty">
      <strong>{title}</strong>
      <p>{children}</p>
    </div>
  );
}

/** An error message and its fix. A `problem` with a `severity` is persistent state, so it gets no `alert` role. */
export function ProblemMessage(props: {
  problem: ErrorDetails & { severity?: string };
  children?: ComponentChildren;
}): VNode {
  const { code, message, fix, severity } = props.problem;
  const { text, link } = PAGE_FIXES.get(code) ?? { text: fix };
  return (
    <div class={`problem ${severity === 'yellow' ? 'warn' : 'bad'}`} role={severity ? undefined : 'alert'}>
      <div>
        <strong>
          <Prose text={message} />
        </strong>
        <p>
          <Prose text={text} /> {link && <a href={link.href}>Open {link.label}</a>}
        </p>
      </div>
      {props.children}
    </div>
  );
}

export function AsyncContent<T>({
  loadState,
  children,
}: {
  loadState: LoadState<T>;
  children: (data: T) => ComponentChildren;
}): VNode {
  if (loadState.error) return <ProblemMessage problem={loadState.error} />;
  return loadState.data ? <>{children(loadState.data)}</> : <p class="loading">Loading…</p>;
}
