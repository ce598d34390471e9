import type { VNode } from 'preact';
import { formatCount, escapeControlCharacters } from '../../../text/display.ts';
import type { QuoteView } from '../../api/views.ts';
import { capitalizeText, formatDay, formatSession } from '../format.ts';
import { MetadataLine } from './text.tsx';

export function QuoteList({ quotes, visibleCount }: { quotes: QuoteView[]; visibleCount: number }): VNode {
  const collapsedQuotes = quotes.slice(visibleCount);
  return (
    <div class="quotes">
      {quotes.slice(0, visibleCount).map(renderQuote)}
      {collapsedQuotes.length > 0 && (
        <details>
          <summary>{formatCount(collapsedQuotes.length, 'more quote')}</summary>
          <div class="quotes">{collapsedQuotes.map(renderQuote)}</div>
        </details>
      )}
    </div>
  );
}

function renderQuote({ text, speaker, at, session, own_words }: QuoteView, index: number): VNode {
  return (
    <figure key={index} class={own_words ? 'own' : undefined}>
      <blockquote dir="auto">{escapeControlCharacters(text)}</blockquote>
      <figcaption title={`Session ${session}`}>
        <MetadataLine parts={[capitalizeText(speaker), formatDay(at), formatSession(session)]} />
      </figcaption>
    </figure>
  );
}
