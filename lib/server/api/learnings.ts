import { Hono } from 'hono';
import * as z from 'zod';
import { type Counts, countBy, deduplicateBy } from '../../base/collections.ts';
import type { Delivery } from '../../domain/delivery.ts';
import { learningTypeSchema } from '../../domain/learning.ts';
import { type DisplayedVerdict, type RecurrenceRow, createVerdictFinder } from '../../recurrence/summary.ts';
import type { CheckRow } from '../../recurrence/check-usage.ts';
import { editLearning, learningFieldsSchema, recordVerdict } from '../../operations/manual-edits.ts';
import { findLearning } from '../../learnings/find-by-id.ts';
import { listLearnings, searchLearnings } from '../../operations/search.ts';
import { restoreLearning, revertBatch, vetoLearning } from '../../operations/undo-commands.ts';
import { buildRecurrenceTimeline } from '../../recurrence/timeline.ts';
import { explainLearning } from '../../operations/why.ts';
import { listAllLearnings, type LearningSummary } from '../../learnings/listing.ts';
import { findLearnedToday, indexPendingChanges } from '../../learnings/recent.ts';
import type { Store } from '../../learnings/store.ts';
import type { Transaction } from '../../domain/transaction.ts';
import { readMeasurements } from '../../recurrence/measurements.ts';
import type { HomeReader } from '../reader.ts';
import {
  parseBody,
  emptySchema,
  type ResultPage,
  paginateItems,
  pagingSchema,
  parseQuery,
  reasonSchema,
} from './request.ts';
import { type ChangeView, toChangeView, type QuoteView, toQuoteView } from './views.ts';
import { describeHookProblem } from '../../install/problems.ts';
import { listKnownProjects, resolveProjectName } from '../../projects/names.ts';

const MAX_DELIVERIES = 8;
const MAX_QUERY_CHARS = 200;

const searchSchema = pagingSchema.extend({
  q: z.string().trim().max(MAX_QUERY_CHARS).default(''),
  project: z.string().optional(),
  type: learningTypeSchema.optional(),
  state: z
    .enum(['current', 'all', 'today', 'live', 'dwelling', 'faded', 'deprecated', 'superseded', 'undone'])
    .default('current'),
});

const editSchema = learningFieldsSchema.extend({ expected: learningFieldsSchema.optional() });

export interface LearningRow extends LearningSummary {
  verdict: DisplayedVerdict | null;
  /** The change that is pending activation, if any. */
  pending_change: ChangeView | null;
}

export interface LearningList extends ResultPage<LearningRow> {
  /** Learning count per project, regardless of the filter. */
  projects: Counts;
}

export interface LearningDetail {
  learning: LearningSummary;
  pending_change: ChangeView | null;
  /** The contents that a veto restores. */
  predecessors: string[];
  /** The content that a restore removes. */
  successor: string | null;
  known_projects: string[];
  /** Why no guard or check can be enforced, or null. */
  hook_problem: string | null;
  /** Whether its own `guard`, or the setting for all learnings, is on. */
  is_guarded: boolean;
  /** Newest first, like the history and the deliveries. */
  quotes: QuoteView[];
  history: ChangeView[];
  delivered_sessions: number;
  deliveries: Omit<Delivery, 'learnings'>[];
  verdict: DisplayedVerdict | null;
  recurrence: RecurrenceRow | null;
  enforcement: CheckRow | null;
}

export function createLearningRoutes(reader: HomeReader): Hono {
  return new Hono()
    .get('/learnings', (httpContext) =>
      httpContext.json(buildLearningList(reader, parseQuery(httpContext, searchSchema))),
    )
    .get('/learnings/:id', (httpContext) => httpContext.json(buildLearningDetail(reader, httpContext.req.param('id'))))
    .get('/learnings/:id/timeline', (httpContext) =>
      httpContext.json(
        buildRecurrenceTimeline(
          reader.environment.home,
          findLearning(reader.getStore(), httpContext.req.param('id')),
          reader.environment.now(),
        ),
      ),
    )
    .patch('/learnings/:id', async (httpContext) => {
      const { expected, ...fields } = await parseBody(httpContext, editSchema);
      const context = reader.openContext();
      if (fields.project !== undefined) fields.project = resolveProjectName(context, fields.project);
      return httpContext.json(editLearning(context, httpContext.req.param('id'), fields, expected));
    })
    .post('/learnings/:id/veto', async (httpContext) => {
      const { reason } = await parseBody(httpContext, reasonSchema);
      return httpContext.json({
        transactions: vetoLearning(reader.openContext(), httpContext.req.param('id'), reason),
      });
    })
    .post('/learnings/:id/deprecate', async (httpContext) => {
      const { reason } = await parseBody(httpContext, reasonSchema);
      return httpContext.json(recordVerdict(reader.openContext(), httpContext.req.param('id'), 'deprecate', reason));
    })
    .post('/learnings/:id/restore', async (httpContext) => {
      await parseBody(httpContext, emptySchema);
      return httpContext.json({ transactions: restoreLearning(reader.openContext(), httpContext.req.param('id')) });
    })
    .post('/batches/:id/revert', async (httpContext) => {
      const { reason } = await parseBody(httpContext, reasonSchema);
      return httpContext.json({ transactions: revertBatch(reader.openContext(), httpContext.req.param('id'), reason) });
    });
}

function buildLearningList(
  reader: HomeReader,
  { q: query, project, type, state, ...paging }: z.infer<typeof searchSchema>,
): LearningList {
  const context = reader.openContext();
  const store = reader.getStore();
  const filter = { project, type, all: true };
  const matches = query
    ? searchLearnings(context, query, filter, store)
    : listLearnings(context, filter, store).reverse();
  const pendingChanges = indexPendingChanges(store);
  const learnedToday = findLearnedToday(store, context.now());
  const matchesState = (learning: LearningSummary): boolean => {
    if (state === 'today') return learnedToday.has(learning.id);
    if (state === 'dwelling') return pendingChanges.has(learning.id);
    if (state === 'current') return learning.state === 'live' || learning.state === 'dwelling';
    return state === 'all' || state === learning.state;
  };
  const findVerdict = createVerdictFinder(readMeasurements(context.home), store);
  return {
    ...paginateItems(matches.filter(matchesState), paging, (learning) => ({
      ...learning,
      verdict: findVerdict(learning.id),
      pending_change: toOptionalChangeView(pendingChanges.get(learning.id), store),
    })),
    projects: countBy(listAllLearnings(store), (learning) => learning.project),
  };
}

function buildLearningDetail(reader: HomeReader, id: string): LearningDetail {
  const context = reader.openContext();
  const store = reader.getStore();
  const { learning, quotes, history, deliveries, verdict, recurrence, enforcement } = explainLearning(
    context,
    id,
    store,
  );
  return {
    learning,
    pending_change: toOptionalChangeView(indexPendingChanges(store).get(learning.id), store),
    predecessors: learning.supersedes.flatMap((predecessorId) => store.getHead(predecessorId)?.content ?? []),
    successor: store.getHead(learning.superseded_by ?? '')?.content ?? null,
    known_projects: listKnownProjects(context.home),
    hook_problem: describeHookProblem(context),
    is_guarded: learning.trigger !== null && (learning.guard || context.config.guard),
    quotes: quotes.map(toQuoteView).reverse(),
    history: history.map((transaction) => toChangeView(transaction, store)).reverse(),
    delivered_sessions: deduplicateBy(deliveries, ({ session }) => session).length,
    deliveries: deliveries
      .slice(-MAX_DELIVERIES)
      .reverse()
      .map(({ at, session, project, event }) => ({ at, session, project, event })),
    verdict,
    recurrence,
    enforcement,
  };
}

function toOptionalChangeView(transaction: Transaction | undefined, store: Store): ChangeView | null {
  return transaction ? toChangeView(transaction, store) : null;
}
