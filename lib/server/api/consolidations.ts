import { Hono } from 'hono';
import * as z from 'zod';
import type { ConsolidationRecord } from '../../domain/consolidation.ts';
import { applyConsolidation } from '../../consolidate/apply.ts';
import { getConsolidationView } from '../../consolidate/view.ts';
import { startConsolidation } from '../../operations/runs.ts';
import { readConsolidationRecords } from '../../consolidate/storage.ts';
import type { HomeReader } from '../reader.ts';
import { type ProposalView, toProposalView } from './proposals.ts';
import { parseBody, emptySchema, type ResultPage, paginateItems, pagingSchema, parseQuery } from './request.ts';

const idListSchema = z.array(z.string());
const decisionsSchema = z.strictObject({ apply: idListSchema.default([]), reject: idListSchema.default([]) });

export interface ConsolidationPage extends ResultPage<ProposalView> {
  dream_id: string;
  receipt: ConsolidationRecord | null;
  /** Ids of the applicable proposals, across all pages. */
  open: string[];
  /** The number of proposals that are applied and not undone, across all pages. */
  applied_count: number;
}

export function createConsolidationRoutes(reader: HomeReader, startedRunIds: Set<string>): Hono {
  return new Hono()
    .get('/', (httpContext) => {
      const records = readConsolidationRecords(reader.environment.home).reverse();
      return httpContext.json(paginateItems(records, parseQuery(httpContext, pagingSchema), (record) => record));
    })
    .post('/', async (httpContext) => {
      await parseBody(httpContext, emptySchema);
      const record = await startConsolidation(reader.openContext());
      startedRunIds.add(record.run);
      return httpContext.json(record, 202);
    })
    .get('/:id', (httpContext) => {
      const {
        dream_id,
        receipt: record,
        proposals,
      } = getConsolidationView(reader.openContext(), httpContext.req.param('id'));
      const store = reader.getStore();
      const page = paginateItems(proposals, parseQuery(httpContext, pagingSchema), (proposal) => ({
        ...toProposalView(proposal, store),
        status: proposal.status,
        obstacle: proposal.obstacle,
      }));
      const open = proposals.filter(({ status }) => status === 'open').map(({ id }) => id);
      const applied_count = proposals.filter(({ status }) => status === 'applied').length;
      return httpContext.json({ ...page, dream_id, receipt: record, open, applied_count } satisfies ConsolidationPage);
    })
    .post('/:id/decide', async (httpContext) => {
      const decisions = await parseBody(httpContext, decisionsSchema);
      return httpContext.json(applyConsolidation(reader.openContext(), httpContext.req.param('id'), decisions));
    });
}
