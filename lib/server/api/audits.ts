import { Hono } from 'hono';
import * as z from 'zod';
import { listLastAudits } from '../../audit/storage.ts';
import type { Audit } from '../../domain/audit.ts';
import { listAuditableDirectories, runAuditCommand, runAuditEstimateCommand } from '../../operations/audit.ts';
import { proposeEnforcement } from '../../operations/enforce-rule.ts';
import type { HomeReader } from '../reader.ts';
import { emptySchema, parseBody } from './request.ts';

export interface AuditList {
  /** The last audit of each project, newest first. */
  items: Audit[];
  /** The directories for which an audit can be started. */
  directories: string[];
}

export function createAuditRoutes(reader: HomeReader): Hono {
  const createDirectorySchema = (): z.ZodType<{ directory: string }> =>
    z.strictObject({
      directory: z.enum(listAuditableDirectories(reader.openContext()), 'expected the directory of a mined project'),
    });
  return new Hono()
    .get('/', (httpContext) => {
      const context = reader.openContext();
      return httpContext.json({
        items: listLastAudits(context),
        directories: listAuditableDirectories(context),
      } satisfies AuditList);
    })
    .post('/estimate', async (httpContext) => {
      const { directory } = await parseBody(httpContext, createDirectorySchema());
      return httpContext.json(await runAuditEstimateCommand(reader.environment, directory));
    })
    .post('/', async (httpContext) => {
      const { directory } = await parseBody(httpContext, createDirectorySchema());
      return httpContext.json(await runAuditCommand(reader.environment, directory));
    })
    .post('/rules/:id/enforce', async (httpContext) => {
      await parseBody(httpContext, emptySchema);
      return httpContext.json(proposeEnforcement(reader.openContext(), httpContext.req.param('id')));
    });
}
