import type { VNode } from 'preact';
import type { ChangeView } from '../../api/views.ts';
import { capitalizeText, formatMinute, formatProject } from '../format.ts';
import { getLearningPath } from '../route.ts';
import { Badge, MetadataLine, Prose } from './text.tsx';

/** Lists `changes`, each linked to its learning. */
export function ChangeList({ changes }: { changes: ChangeView[] }): VNode {
  return (
    <ul class="rows">
      {changes.map(
        ({ id, at, learning, verb, undone, dwells_until }) =>
          learning && (
            <li key={id}>
              <a class="row" href={`#${getLearningPath(learning.id)}`}>
                <span class="clamp">
                  <Prose text={learning.content} />
                </span>
                <MetadataLine
                  parts={[
                    `${capitalizeText(verb)} in ${formatProject(learning.project)}`,
                    formatMinute(at),
                    learning.is_reworded && 'reworded since',
                    dwells_until && `takes effect ${formatMinute(dwells_until)}`,
                    undone && <Badge state="undone" />,
                  ]}
                />
              </a>
            </li>
          ),
      )}
    </ul>
  );
}

/** Lists the `changes` of a single learning. */
export function LearningHistory({ changes }: { changes: ChangeView[] }): VNode {
  return (
    <ol class="history">
      {changes.map(({ id, at, actor, verb, proposal, was, fields, note, score, model, undone, dwells_until }) => (
        <li key={id}>
          <strong>
            {capitalizeText(verb)} {actor === 'auto' ? 'automatically' : proposal ? 'with your approval' : 'by hand'}
          </strong>{' '}
          {undone && <Badge state="undone" />}
          <MetadataLine
            parts={[
              formatMinute(at),
              model,
              fields.join(', '),
              dwells_until && `dwells until ${formatMinute(dwells_until)}`,
            ]}
          />
          {note && (
            <p>
              <Prose text={note} />
            </p>
          )}
          {was.map((text, index) => (
            <p key={index} class="muted">
              Was: <Prose text={text} />
            </p>
          ))}
          {score && <p class="muted small">{capitalizeText(score)}</p>}
        </li>
      ))}
    </ol>
  );
}

export function describePendingChange({ verb, dwells_until }: ChangeView): string {
  return `${verb}, with effect from ${formatMinute(dwells_until ?? '')}`;
}
