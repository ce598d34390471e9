import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { LearningSummary } from '../../../learnings/listing.ts';
import { formatCount } from '../../../text/display.ts';
import type { LearningDetail } from '../../api/learnings.ts';
import { useApi } from '../data.ts';
import { capitalizeText, formatDay, formatMinute, formatProject } from '../format.ts';
import { describePendingChange, LearningHistory } from '../components/changes.tsx';
import { Card, DefinitionList } from '../components/layout.tsx';
import { QuoteList } from '../components/quotes.tsx';
import { AsyncContent } from '../components/states.tsx';
import { Badge, MatcherText, MetadataLine, Prose } from '../components/text.tsx';
import { lastListHash, getLearningPath } from '../route.ts';
import { HOOK_EVENT_LABELS, SOURCE_LABELS, STATE_DESCRIPTIONS } from '../labels.ts';
import { CheckCard } from './check-card.tsx';
import { EffectCard } from './effect-card.tsx';
import { LearningActions } from './learning-actions.tsx';
import { LearningForm } from './learning-form.tsx';

const VISIBLE_QUOTE_COUNT = 4;

export function LearningView({ path }: { path: string }): VNode {
  return (
    <>
      <a class="back" href={lastListHash.value}>
        ← Learnings
      </a>
      <AsyncContent loadState={useApi<LearningDetail>(path)}>
        {(detail) => <LearningDetails detail={detail} />}
      </AsyncContent>
    </>
  );
}

function LearningDetails({ detail }: { detail: LearningDetail }): VNode {
  const { learning, quotes, history } = detail;
  const [isEditing, setIsEditing] = useState(false);
  const closeForm = (): void => {
    setIsEditing(false);
    document.querySelector('main')?.focus();
  };
  return (
    <>
      {isEditing ? (
        <LearningForm learning={learning} knownProjects={detail.known_projects} onClose={closeForm} />
      ) : (
        <div class="card lead">
          <MetadataLine parts={[formatProject(learning.project), learning.type, <Badge state={learning.state} />]} />
          <h1>
            <Prose text={learning.content} />
          </h1>
          {STATE_DESCRIPTIONS[learning.state] && <p class="muted">{STATE_DESCRIPTIONS[learning.state]}</p>}
          {detail.pending_change && (
            <p class="muted">{capitalizeText(describePendingChange(detail.pending_change))}.</p>
          )}
          {learning.rival_wordings.map((content) => (
            <p class="muted">
              Another machine worded it differently. Edit the text to settle it: <Prose text={content} />
            </p>
          ))}
          <LearningActions detail={detail} onEdit={() => setIsEditing(true)} />
        </div>
      )}
      <div class="columns">
        <div class="stack">
          <EffectCard detail={detail} />
          {(learning.check || detail.is_guarded) && <CheckCard detail={detail} />}
          <Card title="Why it was learned" aside={quotes.length > 0 && formatCount(learning.sessions, 'session')}>
            {quotes.length > 0 ? (
              <QuoteList quotes={quotes} visibleCount={VISIBLE_QUOTE_COUNT} />
            ) : (
              <p class="muted">It rests on no quotes. It was written by hand or imported.</p>
            )}
          </Card>
          <Card title="History">
            <LearningHistory changes={history} />
          </Card>
        </div>
        <div class="stack">
          <AboutCard learning={learning} />
          <DeliveriesCard detail={detail} />
        </div>
      </div>
    </>
  );
}

function AboutCard({ learning }: { learning: LearningSummary }): VNode {
  const { id, source, confidence, effective_confidence, trigger, mistake, supersedes, superseded_by } = learning;
  const renderLink = (learningId: string): VNode => <a href={`#${getLearningPath(learningId)}`}>{learningId} </a>;
  const entries = {
    Source: SOURCE_LABELS[source],
    Confidence: `${effective_confidence} of 10${effective_confidence === confidence ? '' : `, from ${confidence}`}`,
    Trigger: trigger ? <MatcherText matcher={trigger} /> : 'None: it fits every task',
    Mistake: mistake && <MatcherText matcher={mistake} />,
    Topics: [learning.category, ...learning.tags].filter(Boolean).join(', '),
    Learned: formatDay(learning.created_at),
    Confirmed:
      learning.uses > 0 && `${formatCount(learning.uses, 'time')}, last on ${formatDay(learning.last_verified)}`,
    Doubted: learning.contradictions > 0 && formatCount(learning.contradictions, 'time'),
    Replaces: supersedes.length > 0 && supersedes.map(renderLink),
    'Replaced by': superseded_by && renderLink(superseded_by),
    Id: <code>{id}</code>,
  };
  return (
    <Card title="About">
      <DefinitionList entries={entries} />
    </Card>
  );
}

function DeliveriesCard({ detail: { deliveries, delivered_sessions } }: { detail: LearningDetail }): VNode {
  return (
    <Card title="Deliveries" aside={deliveries.length > 0 && formatCount(delivered_sessions, 'session')}>
      {deliveries.length === 0 && <p class="muted">No session has received it yet.</p>}
      {deliveries.map(({ at, event, project }, index) => (
        <p key={index}>
          {HOOK_EVENT_LABELS.get(event) ?? event}
          <MetadataLine parts={[formatMinute(at), project]} />
        </p>
      ))}
    </Card>
  );
}
