import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { CheckList } from '../../api/checks.ts';
import { useApi } from '../data.ts';
import { formatProject } from '../format.ts';
import { Card } from '../components/layout.tsx';
import { COLLAPSED_LIMIT, ShowMore } from '../components/show-more.tsx';
import { ProblemMessage } from '../components/states.tsx';
import { LearningLink } from '../components/learning-link.tsx';
import { Badge, Prose } from '../components/text.tsx';

/** The checks and guards, most active first. Renders nothing if there is none. */
export function ChecksCard({ usage }: { usage: string }): VNode | null {
  const [limit, setLimit] = useState(COLLAPSED_LIMIT);
  const { data: list, error } = useApi<CheckList>(`/checks?limit=${limit}`);
  if (error) return <ProblemMessage problem={error} />;
  if (!list?.total) return null;
  return (
    <Card title="Checks" aside={usage}>
      {list.hook_problem && (
        <p class="muted small">
          <Prose text={list.hook_problem} />
        </p>
      )}
      <ul class="rows">{list.items.map((row) => renderCheckRow(row, list.hook_problem !== null))}</ul>
      <ShowMore page={list} onExpand={setLimit} />
    </Card>
  );
}

function renderCheckRow(row: CheckList['items'][number], hasHookProblem: boolean): VNode {
  const { id, content, project, state, state_label, usage } = row;
  const isBlocked = hasHookProblem && (state === 'enforced' || state === 'guard');
  return (
    <li key={id}>
      <LearningLink id={id} content={content} metadata={[formatProject(project), usage]}>
        <Badge state={isBlocked ? 'not enforced' : state_label} />
      </LearningLink>
    </li>
  );
}
