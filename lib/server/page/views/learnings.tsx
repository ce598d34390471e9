import type { VNode } from 'preact';
import { useRef } from 'preact/hooks';
import { formatCount } from '../../../text/display.ts';
import type { LearningList, LearningRow } from '../../api/learnings.ts';
import { useApi } from '../data.ts';
import { useDebouncedValue } from '../debounce.ts';
import { formatDay, formatProject } from '../format.ts';
import { useKeyBindings } from '../key-bindings.ts';
import { describePendingChange } from '../components/changes.tsx';
import { Heading, Pager } from '../components/layout.tsx';
import { AsyncContent, EmptyState } from '../components/states.tsx';
import { LearningLink } from '../components/learning-link.tsx';
import { Badge } from '../components/text.tsx';
import { getParam, route, setParams } from '../route.ts';
import { STATE_LABELS, TYPE_LABELS } from '../labels.ts';

const DEBOUNCE_MS = 120;
const VISIBLE_VERDICTS = ['working', 'not working'];

export function LearningsView(): VNode {
  const loadState = useApi<LearningList>(`/learnings${useDebouncedValue(route.value.search, DEBOUNCE_MS)}`);
  const searchRef = useRef<HTMLInputElement>(null);
  useKeyBindings({ '/': () => searchRef.current?.focus() });
  const projects = Object.keys(loadState.data?.projects ?? {}).sort();
  return (
    <>
      <Heading title="Learnings" text="What your agents are told, and where each piece came from." />
      <div class="filters" role="search">
        <input
          ref={searchRef}
          type="search"
          aria-label="Search learnings"
          aria-keyshortcuts="/"
          placeholder="Search text, quotes, ids"
          maxLength={200}
          value={getParam('q')}
          onInput={(event) => setParams({ q: event.currentTarget.value, offset: 0 })}
        />
        <FilterSelect name="project" defaultLabel="All projects" options={projects.map((name) => [name, name])} />
        <FilterSelect name="type" defaultLabel="All types" options={Object.entries(TYPE_LABELS)} />
        <FilterSelect
          name="state"
          defaultLabel="Current"
          options={Object.entries({ today: 'Learned today', ...STATE_LABELS, all: 'All states' })}
        />
      </div>
      <AsyncContent loadState={loadState}>
        {(list) => (
          <>
            <p class="muted small" aria-live="polite" hidden={projects.length === 0}>
              {formatCount(list.total, 'learning')}
            </p>
            <div class="card">
              {list.total > 0 ? (
                <ul class="rows">{list.items.map(renderLearningRow)}</ul>
              ) : (
                <EmptyLearningList hasLearnings={projects.length > 0} />
              )}
            </div>
            <Pager page={list} />
          </>
        )}
      </AsyncContent>
    </>
  );
}

function FilterSelect({
  name,
  defaultLabel,
  options,
}: {
  name: string;
  defaultLabel: string;
  options: [string, string][];
}): VNode {
  return (
    <select
      aria-label={`Filter by ${name}`}
      value={getParam(name)}
      onChange={(event) => setParams({ [name]: event.currentTarget.value, offset: 0 })}
    >
      <option value="">{defaultLabel}</option>
      {options.map(([value, label]) => (
        <option key={value} value={value}>
          {label}
        </option>
      ))}
    </select>
  );
}

function renderLearningRow({
  id,
  content,
  project,
  type,
  sessions,
  created_at,
  state,
  guard,
  check,
  verdict,
  pending_change,
}: LearningRow): VNode {
  return (
    <li key={id}>
      <LearningLink
        id={id}
        content={content}
        metadata={[
          formatProject(project),
          type,
          sessions > 0 && formatCount(sessions, 'session'),
          pending_change ? describePendingChange(pending_change) : formatDay(created_at),
        ]}
      >
        {check && <Badge state="has a check" />}
        {guard && <Badge state="guarded" />}
        {state === 'live' && verdict && VISIBLE_VERDICTS.includes(verdict) && <Badge state={verdict} />}
        {state !== 'live' && <Badge state={state} />}
      </LearningLink>
    </li>
  );
}

function EmptyLearningList({ hasLearnings }: { hasLearnings: boolean }): VNode {
  return hasLearnings ? (
    <EmptyState title="No learning matches">
      Try other words, or <a href="#/learnings?state=all">show every learning</a>, vetoed and retired ones too.
    </EmptyState>
  ) : (
    <EmptyState title="No learnings yet">
      They come from the <a href="#/proposals">proposals</a> that a night makes. To write one yourself, run{' '}
      <code>dream add "Use pnpm, not npm"</code>.
    </EmptyState>
  );
}
