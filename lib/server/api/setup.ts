import { Hono } from 'hono';
import { listSetupItems } from '../../health/setup-state.ts';
import { runScanCommand, type ScanReport } from '../../operations/scan.ts';
import type { HomeReader } from '../reader.ts';

export function createSetupRoutes(reader: HomeReader): Hono {
  // A scan reads every transcript, so requests share one until the revision changes.
  let lastScan: { revision: string; report: Promise<ScanReport> } | undefined;
  return new Hono()
    .get('/setup', (httpContext) => httpContext.json({ items: listSetupItems(reader.openContext()) }))
    .get('/scan', async (httpContext) => {
      const revision = reader.computeRevision();
      if (lastScan?.revision !== revision) lastScan = { revision, report: runScanCommand(reader.environment) };
      return httpContext.json(await lastScan.report);
    });
}
