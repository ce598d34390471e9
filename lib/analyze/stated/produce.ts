import type { Evidence } from '../../domain/evidence.ts';
import type { Learning } from '../../domain/learning.ts';
import { type Draft, toProposalTarget } from '../../domain/proposal.ts';
import type { Quote } from '../../domain/quote.ts';
import type { SubmittedDraft } from '../../proposals/finalize.ts';
import { extractRelevantQuotes } from '../../proposals/supporting-quotes.ts';
import { contradictsRule } from '../../text/contradiction.ts';
import type { AnalysisContext } from '../context.ts';
import { detectStatedRules } from './detect.ts';
import { createVerbatimDraft, isTypedTurn } from './verbatim-draft.ts';

const STATED_CONFIDENCE = 9;

interface Statement {
  project: string;
  content: string;
  evidence: Quote[];
}

/**
 * Adds a draft to the `ready` list for each explicit rule in `evidence`. An occurrence yields drafts once, although it
 * stays queued for the model.
 */
export function queueStatedRules(analysis: AnalysisContext, evidence: readonly Evidence[]): void {
  const handledRecords = new Set(analysis.state.stated_records);
  const rules = evidence.filter(isTypedTurn).flatMap((turn) => {
    const sightings = turn.sightings.filter(({ record }) => !handledRecords.has(record));
    if (sightings.length === 0) return [];
    return detectStatedRules(turn.text).map((rule) => ({
      ...rule,
      project: turn.project,
      evidence: extractRelevantQuotes(rule.content, { ...turn, sightings }),
    }));
  });
  if (rules.length === 0) return;
  const statements = rules.filter(({ isSelfContained }) => isSelfContained);
  const targetedIds = new Set<string>();
  const drafts = [...Map.groupBy(statements, ({ project }) => project).values()].flatMap((projectStatements) =>
    projectStatements.flatMap((statement) => createDrafts(analysis, statement, projectStatements, targetedIds)),
  );
  const records = new Set(rules.flatMap((rule) => rule.evidence.map(({ record }) => record)));
  analysis.updateState(({ ready, stated_records }) => ({
    ready: [...ready, ...drafts],
    stated_records: [...stated_records, ...records],
  }));
  analysis.incrementCount('stated_rules', statements.length);
  analysis.incrementCount('dropped.needs_context', rules.length - statements.length);
}

/**
 * Returns the drafts that store `statement` and retire what it contradicts, or none if a later one contradicts it. Adds
 * their targets to `targetedIds`: a second supersede of one learning would be discarded, and its rule with it.
 */
function createDrafts(
  analysis: AnalysisContext,
  statement: Statement,
  peers: readonly Statement[],
  targetedIds: Set<string>,
): SubmittedDraft[] {
  const { project, content, evidence } = statement;
  const learnings = analysis.store
    .listHeads()
    .filter((learning) => learning.project === project && learning.status === 'active');
  const pending = analysis.pending.flatMap((proposal) =>
    proposal.project === project && proposal.producer === 'stated' && proposal.lesson
      ? [{ ...proposal, content: proposal.lesson.content }]
      : [],
  );
  const statedAt = getStatementTime(statement);
  const isObsolete = [...peers, ...pending, ...learnings].some(
    (other) => getStatementTime(other) > statedAt && contradictsRule(other.content, content),
  );
  if (isObsolete) {
    analysis.incrementCount('dropped.contradicted_later');
    return [];
  }
  const isReplaced = (other: Statement): boolean =>
    getStatementTime(other) < statedAt && contradictsRule(content, other.content);
  const add = createVerbatimDraft({
    producer: 'stated',
    project,
    content,
    evidence,
    confidence: STATED_CONFIDENCE,
    justification: 'You stated this as a standing rule.',
  });
  const replaces = pending.filter(isReplaced).map(({ id }) => id);
  const pendingTargetIds = pending
    .flatMap(({ id, targets }) => (replaces.includes(id) ? [] : targets))
    .map(({ id }) => id);
  const targets = learnings.filter(
    (learning) => !targetedIds.has(learning.id) && !pendingTargetIds.includes(learning.id) && isReplaced(learning),
  );
  for (const { id } of targets) targetedIds.add(id);
  const [superseded, ...deprecated] = targets.map(toProposalTarget);
  return [
    superseded ? { ...add, kind: 'supersede', targets: [superseded], replaces } : { ...add, replaces },
    ...deprecated.map((target): Draft => ({ ...add, kind: 'deprecate', targets: [target], lesson: null })),
  ];
}

/** The time of the user's last statement, in milliseconds. Negative infinity for an inferred learning. */
function getStatementTime({ evidence, source, created_at }: Statement & Partial<Learning>): number {
  const times = evidence.filter((quote) => quote.own_words).map(({ at }) => at);
  if (times.length === 0 && source === 'user-stated' && created_at) times.push(created_at);
  return Math.max(...times.map(Date.parse));
}
