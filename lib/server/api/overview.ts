import { Hono } from 'hono';
import type { Transaction } from '../../domain/transaction.ts';
import { refreshHealth } from '../../health/state.ts';
import {
  type RecurrenceSummary,
  summarizeRecurrence,
  type RecurrenceRow,
  buildRecurrenceRows,
} from '../../recurrence/summary.ts';
import { type Status, buildStatus } from '../../health/status.ts';
import { findLearning } from '../../learnings/find-by-id.ts';
import { type LearningState, summarizeLearning } from '../../learnings/listing.ts';
import type { Store } from '../../learnings/store.ts';
import { listRecentChanges } from '../../operations/recent.ts';
import { resumeIntegration } from '../../operations/undo-commands.ts';
import { readMeasurements } from '../../recurrence/measurements.ts';
import { formatRetainedCheckUsage } from '../../reports/check-report.ts';
import { readRuns } from '../../runs/storage.ts';
import type { HomeReader } from '../reader.ts';
import { parseBody, emptySchema, type ResultPage, paginateItems, pagingSchema, parseQuery } from './request.ts';
import { type ChangeView, toChangeView } from './views.ts';

const MAX_RECENT_CHANGES = 5;

export interface ServerRevision {
  revision: string;
  running: boolean;
}

export interface Overview extends Status {
  home: string;
  check_usage_text: string;
  recent: ChangeView[];
  anomalies: { at: string; reason: string }[];
}

export interface RecurrenceOverview extends ResultPage<RecurrenceRow & { state: LearningState }> {
  headlines: RecurrenceSummary[];
}

export function createOverviewRoutes(reader: HomeReader): Hono {
  const { home, now } = reader.environment;
  return new Hono()
    .get('/pulse', (httpContext) => {
      const running = readRuns(home).runs.some(({ state }) => state === 'running');
      return httpContext.json({ revision: reader.computeRevision(), running } satisfies ServerRevision);
    })
    .get('/status', (httpContext) => httpContext.json(buildOverview(reader)))
    .get('/changes', (httpContext) => {
      const store = reader.getStore();
      const changes = listEffectiveChanges(store, now());
      return httpContext.json(
        paginateItems(changes, parseQuery(httpContext, pagingSchema), (change) => toChangeView(change, store)),
      );
    })
    .get('/recurrence', (httpContext) => {
      const store = reader.getStore();
      const { config } = reader.getHealthInputs();
      const rows = buildRecurrenceRows(readMeasurements(home), store, now());
      const page = paginateItems(rows, parseQuery(httpContext, pagingSchema), (row) => ({
        ...row,
        state: summarizeLearning(findLearning(store, row.id), store, config, now()).state,
      }));
      return httpContext.json({ ...page, headlines: summarizeRecurrence(rows) } satisfies RecurrenceOverview);
    })
    .post('/resume', async (httpContext) => {
      await parseBody(httpContext, emptySchema);
      const resumed = resumeIntegration(reader.openContext());
      if (resumed) refreshHealth(reader.environment);
      return httpContext.json({ resumed });
    });
}

function buildOverview(reader: HomeReader): Overview {
  const inputs = reader.getHealthInputs();
  const { anomalies } = listRecentChanges(inputs.store, inputs.now);
  const status = buildStatus(reader.environment.home, inputs);
  return {
    ...status,
    check_usage_text: formatRetainedCheckUsage(status.check_usage),
    home: reader.environment.home.root,
    recent: listEffectiveChanges(inputs.store, inputs.now)
      .slice(0, MAX_RECENT_CHANGES)
      .map((change) => toChangeView(change, inputs.store)),
    anomalies: anomalies.flatMap(({ at, anomaly }) => (anomaly ? [{ at, reason: anomaly.reason }] : [])),
  };
}

/** The recent automatic changes that are not undone, without verifications, newest first. */
function listEffectiveChanges(store: Store, now: Date): Transaction[] {
  return listRecentChanges(store, now)
    .batches.flatMap((batch) => batch.changes)
    .filter((transaction) => transaction.op !== 'verify' && !store.findInverse(transaction));
}
