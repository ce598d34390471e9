import { diffWords } from 'diff';
import type { ComponentChildren, VNode } from 'preact';
import { sumValues } from '../../../base/collections.ts';
import type { Matcher } from '../../../domain/matcher.ts';
import { describeCheck } from '../../../triggers/checks/describe.ts';
import { ReplayResult } from '../components/check-replay.tsx';
import type { ProposalKind } from '../../../domain/proposal.ts';
import { formatCount, escapeControlCharacters } from '../../../text/display.ts';
import type { ProposalView } from '../../api/proposals.ts';
import { formatDay, formatProject } from '../format.ts';
import { DefinitionList } from '../components/layout.tsx';
import { QuoteList } from '../components/quotes.tsx';
import { Badge, MatcherText, MetadataLine, Prose } from '../components/text.tsx';

const VISIBLE_QUOTE_COUNT = 2;
const OUTCOME_DESCRIPTIONS: Partial<Record<ProposalKind, string>> = {
  supersede: 'The same text, with the details below.',
  verify: 'The same text, with more confidence.',
  contradict: 'The same text, with less confidence.',
  deprecate: 'Agents no longer get it.',
  enforce: 'The same text, and its check is enforced.',
  demote: 'The same text, and its check is no longer enforced.',
};

export function ProposalBody({ proposal }: { proposal: ProposalView }): VNode {
  const {
    id,
    kind,
    project,
    sessions,
    confidence,
    created_at,
    status,
    before,
    lesson: proposed,
    justification,
    quotes,
  } = proposal;
  const check = kind === 'enforce' || kind === 'demote' ? before[0]?.check : proposed?.check;
  const entries = {
    Why: justification && <Prose text={justification} />,
    Trigger: proposed && renderMatcherChange(before[0]?.trigger ?? null, proposed.trigger),
    Mistake: proposed && renderMatcherChange(before[0]?.mistake ?? null, proposed.mistake),
    Check: check && <Prose text={describeCheck(check)} />,
    Replay: proposal.replay && <ReplayResult preview={proposal.replay} />,
    'Held back': proposal.reason,
    Blocked: proposal.obstacle,
    Evidence: quotes.length > 0 && <QuoteList quotes={quotes} visibleCount={VISIBLE_QUOTE_COUNT} />,
  };
  return (
    <>
      <header>
        <Badge state={kind} />
        <MetadataLine
          parts={[
            formatProject(project),
            sessions > 0 && formatCount(sessions, 'session'),
            `confidence ${confidence}`,
            formatDay(created_at),
          ]}
        />
        {status !== 'pending' && status !== 'open' && <Badge state={status} />}
      </header>
      <div id={`subject-${id}`} class="subject">
        {kind === 'add' ? <Prose text={proposed?.content ?? ''} /> : <ContentDiff proposal={proposal} />}
      </div>
      <DefinitionList entries={entries} />
    </>
  );
}

function renderMatcherChange(before: Matcher | null, after: Matcher | null): VNode | null {
  if (!before || JSON.stringify(before) === JSON.stringify(after)) return after && <MatcherText matcher={after} />;
  return (
    <>
      {after ? <MatcherText matcher={after} /> : 'None'}
      <p class="muted">
        Was: <MatcherText matcher={before} />
      </p>
    </>
  );
}

function ContentDiff({ proposal: { kind, before, lesson: proposed } }: { proposal: ProposalView }): VNode {
  const [first] = before;
  const after = kind === 'supersede' && proposed?.content === first?.content ? undefined : proposed?.content;
  return (
    <div class="diff">
      <div>
        <h2>Before</h2>
        {before.map(({ id, content }) => (
          <p key={id}>{renderWordDiff(content, after, 'del')}</p>
        ))}
      </div>
      <div>
        <h2>After</h2>
        {after ? (
          <p>{renderWordDiff(after, first?.content, 'ins')}</p>
        ) : (
          <p class="muted">{OUTCOME_DESCRIPTIONS[kind]}</p>
        )}
      </div>
    </div>
  );
}

/** Marks the words of `text` that `otherText` lacks, unless less than a third of `text` is unchanged. */
function renderWordDiff(text: string, otherText: string | undefined, Mark: 'ins' | 'del'): ComponentChildren {
  const parts = diffWords(escapeControlCharacters(otherText ?? ''), escapeControlCharacters(text), {
    ignoreCase: true,
  }).filter(({ removed }) => !removed);
  const unchangedLength = sumValues(parts.map(({ added, value }) => (added ? 0 : value.length)));
  if (unchangedLength < text.length / 3) return <Prose text={text} />;
  return (
    <bdi class="prose">
      {parts.map(({ added, value }, index) => (added ? <Mark key={index}>{value}</Mark> : value))}
    </bdi>
  );
}
