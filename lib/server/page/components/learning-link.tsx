import type { ComponentChildren, ComponentProps, VNode } from 'preact';
import { getLearningPath } from '../route.ts';
import { MetadataLine, Prose } from './text.tsx';

interface LearningLinkProps {
  id: string;
  content: string;
  metadata: ComponentProps<typeof MetadataLine>['parts'];
  /** The badges. */
  children: ComponentChildren;
}

/** A list row that opens the learning `id`. */
export function LearningLink({ id, content, metadata, children }: LearningLinkProps): VNode {
  return (
    <a class="row split" href={`#${getLearningPath(id)}`}>
      <span>
        <span class="clamp">
          <Prose text={content} />
        </span>
        <MetadataLine parts={metadata} />
      </span>
      <span class="badges">{children}</span>
    </a>
  );
}
