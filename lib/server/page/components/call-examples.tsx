import type { VNode } from 'preact';
import { escapeControlCharacters } from '../../../text/display.ts';
import { formatDay, formatSession } from '../format.ts';
import { MetadataLine } from './text.tsx';

export function CallExamples({ examples }: { examples: { at: string; session: string; input: string }[] }): VNode {
  return (
    <div class="quotes">
      {examples.map(({ at, session, input }) => (
        <figure key={session}>
          <blockquote class="clamp">{escapeControlCharacters(input)}</blockquote>
          <MetadataLine parts={[formatDay(at), formatSession(session)]} />
        </figure>
      ))}
    </div>
  );
}
