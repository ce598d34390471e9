import type { VNode } from 'preact';
import type { OccurrenceSpread, ScanResult } from '../../../domain/scan.ts';
import type { ScanReport } from '../../../operations/scan.ts';
import { escapeControlCharacters, formatCount } from '../../../text/display.ts';
import { useApi } from '../data.ts';
import { Card } from '../components/layout.tsx';
import { ListCard } from '../components/list-card.tsx';
import { EmptyState, ProblemMessage } from '../components/states.tsx';
import { MetadataLine, Prose } from '../components/text.tsx';

/** What `dream scan` finds in the user's transcripts. */
export function ScanResults(): VNode {
  const { data: scan, error } = useApi<ScanReport>('/scan');
  if (error) return <ProblemMessage problem={error} />;
  if (!scan || scan.sessions === 0) {
    return (
      <Card title="Your history">
        {scan ? (
          <EmptyState title="No sessions found">Dreaming looked for transcripts in {scan.roots.join(', ')}.</EmptyState>
        ) : (
          <EmptyState title="Reading your transcripts…">
            Nothing is written, and nothing leaves this machine.
          </EmptyState>
        )}
        {scan?.problems.map(renderProblem)}
      </Card>
    );
  }
  return (
    <div class="stack">
      <ListCard
        title="Mistakes your agent repeats"
        aside={`${formatCount(scan.sessions, 'session')} in ${formatCount(scan.projects.length, 'project')}`}
        emptyText="None: no call failed in the same way in two sessions."
        rows={scan.mistakes.map(renderMistake)}
      />
      <ListCard
        title="Things you keep typing"
        aside={`among ${formatCount(scan.prompts, 'prompt')}`}
        emptyText="Nothing: you have not typed the same thing in two sessions."
        rows={scan.retyped.map(renderRetypedPrompt)}
      />
      {scan.problems.map(renderProblem)}
    </div>
  );
}

function renderMistake(mistake: ScanResult['mistakes'][number], index: number): VNode {
  const { form, error, worked, advice, wasted_calls } = mistake;
  return (
    <li key={index}>
      <strong>
        <Prose text={form} />
      </strong>
      <MetadataLine parts={[...describeSpread(mistake), formatCount(wasted_calls, 'wasted call')]} />
      <p class="muted small clamp">{escapeControlCharacters(error)}</p>
      {(worked ?? advice) && (
        <p class="small">
          {worked ? (
            <>
              Worked: <code>{escapeControlCharacters(worked)}</code>
            </>
          ) : (
            <Prose text={advice ?? ''} />
          )}
        </p>
      )}
    </li>
  );
}

function renderRetypedPrompt(prompt: ScanResult['retyped'][number], index: number): VNode {
  return (
    <li key={index}>
      <span class="clamp">
        <Prose text={prompt.text} />
      </span>
      <MetadataLine parts={describeSpread(prompt)} />
    </li>
  );
}

function renderProblem(message: string): VNode {
  return (
    <p key={message} class="muted small">
      <Prose text={message} />
    </p>
  );
}

function describeSpread({ projects, sessions }: OccurrenceSpread): string[] {
  return [
    projects.length > 1 ? formatCount(projects.length, 'project') : projects.join(''),
    formatCount(sessions, 'session'),
  ];
}
