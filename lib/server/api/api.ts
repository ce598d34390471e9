import { Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import type { Environment } from '../../base/environment.ts';
import { DreamError } from '../../base/errors.ts';
import { watchIndexSources } from '../../recall/watch-sources.ts';
import { HomeReader } from '../reader.ts';
import { createAuditRoutes } from './audits.ts';
import { createCheckRoutes } from './checks.ts';
import { createConsolidationRoutes } from './consolidations.ts';
import { createLearningRoutes } from './learnings.ts';
import { createOverviewRoutes } from './overview.ts';
import { createProposalRoutes } from './proposals.ts';
import { createRunRoutes } from './runs.ts';
import { createSettingRoutes } from './settings.ts';
import { createSetupRoutes } from './setup.ts';

const MAX_BODY_BYTES = 1024 * 1024;

/** Adds the id of each run that the API starts to `startedRunIds`. */
export function createApi(environment: Environment, startedRunIds: Set<string>): Hono {
  const reader = new HomeReader(environment);
  return new Hono()
    .use(bodyLimit({ maxSize: MAX_BODY_BYTES, onError: rejectOversizedBody }))
    .on(['POST', 'PUT', 'PATCH', 'DELETE'], '*', async (_, next) => {
      const renewIndexes = watchIndexSources(environment);
      await next();
      await renewIndexes();
    })
    .route('/', createOverviewRoutes(reader))
    .route('/', createSetupRoutes(reader))
    .route('/', createCheckRoutes(reader))
    .route('/audits', createAuditRoutes(reader))
    .route('/runs', createRunRoutes(reader, startedRunIds))
    .route('/', createLearningRoutes(reader))
    .route('/proposals', createProposalRoutes(reader))
    .route('/dreams', createConsolidationRoutes(reader, startedRunIds))
    .route('/settings', createSettingRoutes(reader));
}

function rejectOversizedBody(): never {
  throw new DreamError('too_large', 'The request body exceeds the limit of 1 MB.', 'Send a smaller body.');
}
