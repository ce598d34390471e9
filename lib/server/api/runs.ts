import { Hono } from 'hono';
import * as z from 'zod';
import { PIPELINE_STEPS } from '../../pipeline/plan.ts';
import type { ConsolidationRecord } from '../../domain/consolidation.ts';
import type { Run } from '../../domain/run.ts';
import type { Transaction } from '../../domain/transaction.ts';
import { findRun, hideRun, startPipeline, stopRun } from '../../operations/runs.ts';
import { readConsolidationRecords } from '../../consolidate/storage.ts';
import { type RunSummary, summarizeRun } from '../../health/run-summary.ts';
import { readRuns } from '../../runs/storage.ts';
import type { HomeReader } from '../reader.ts';
import { parseBody, emptySchema, type ResultPage, paginateItems, pagingSchema, parseQuery } from './request.ts';
import { type ChangeView, toChangeView } from './views.ts';

const MAX_CHANGES_PER_BATCH = 500;
const listSchema = pagingSchema.extend({ hidden: z.stringbool().default(false) });

export interface RunList extends ResultPage<RunSummary> {
  hidden_count: number;
  /** The pipeline's step names, in order. */
  plan: readonly string[];
}

export interface RunDetail extends Run {
  /** The consolidation that this run performed, if any. */
  dream: ConsolidationRecord | null;
  /** The applied proposals, by the id that reverts them. `standing` counts the changes that are not undone. */
  batches: { batch: string; size: number; standing: number; changes: ChangeView[] }[];
}

export function createRunRoutes(reader: HomeReader, startedRunIds: Set<string>): Hono {
  const { home } = reader.environment;
  return new Hono()
    .get('/', (httpContext) => {
      const { hidden, ...paging } = parseQuery(httpContext, listSchema);
      const { runs } = readRuns(home);
      const { runCosts } = reader.getHealthInputs();
      const page = paginateItems(runs.filter((run) => hidden || !run.hidden).reverse(), paging, (run) =>
        summarizeRun(run, runCosts),
      );
      const hidden_count = runs.filter((run) => run.hidden).length;
      return httpContext.json({ ...page, hidden_count, plan: PIPELINE_STEPS } satisfies RunList);
    })
    .post('/', async (httpContext) => {
      await parseBody(httpContext, emptySchema);
      const run = await startPipeline(reader.openContext());
      startedRunIds.add(run.id);
      return httpContext.json(run, 202);
    })
    .get('/:id', (httpContext) => httpContext.json(buildRunDetail(reader, findRun(home, httpContext.req.param('id')))))
    .patch('/:id', async (httpContext) => {
      const { hidden } = await parseBody(httpContext, z.strictObject({ hidden: z.boolean() }));
      return httpContext.json(hideRun(home, httpContext.req.param('id'), hidden));
    })
    .post('/:id/stop', async (httpContext) => {
      await parseBody(httpContext, emptySchema);
      return httpContext.json(stopRun(home, httpContext.req.param('id')), 202);
    });
}

function buildRunDetail(reader: HomeReader, run: Run): RunDetail {
  const store = reader.getStore();
  const consolidation =
    readConsolidationRecords(reader.environment.home).find((record) => record.run === run.id) ?? null;
  const runIdsByBatch = new Map(
    reader
      .getHealthInputs()
      .runs.flatMap(({ id, steps }) => steps.flatMap(({ batch }) => (batch ? [[batch, id]] : []))),
  );
  // `transaction.run` is the proposing run, which owns only the batches that no run applied, such as the user's.
  const belongsToRun = (transaction: Transaction): boolean => {
    const ownerId = runIdsByBatch.get(transaction.batch ?? '') ?? transaction.run;
    return ownerId === run.id || (consolidation !== null && ownerId === consolidation.dream_id);
  };
  const applied = store.transactions.filter(
    (transaction) => belongsToRun(transaction) && transaction.decision?.fate === 'applied' && transaction.body,
  );
  const getRevertId = ({ batch, id }: Transaction): string => (run.kind === 'consolidate' ? run.id : (batch ?? id));
  const batches = [...Map.groupBy(applied, getRevertId)].map(([batch, changes]) => ({
    batch,
    size: changes.length,
    standing: changes.filter((transaction) => !store.findInverse(transaction)).length,
    changes: changes.slice(0, MAX_CHANGES_PER_BATCH).map((transaction) => toChangeView(transaction, store)),
  }));
  return { ...run, dream: consolidation, batches };
}
