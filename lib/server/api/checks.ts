import { Hono } from 'hono';
import * as z from 'zod';
import { checkSchema } from '../../domain/check.ts';
import type { Context } from '../../domain/context.ts';
import { isCheckEnforced } from '../../domain/enforcement.ts';
import { matcherSchema } from '../../domain/matcher.ts';
import { readCheckLog } from '../../evidence/check-log.ts';
import type { Store } from '../../learnings/store.ts';
import { findLearning } from '../../learnings/find-by-id.ts';
import { type CheckPreview, previewCheck, toCheckPreview } from '../../operations/check-preview.ts';
import { describeEnforcement } from '../../operations/enforcement-status.ts';
import { previewTrigger } from '../../operations/trigger-preview.ts';
import { hasCheck, replayLearnings } from '../../recurrence/replay-learnings.ts';
import { type CheckRow, buildCheckRows, countCheckUsage } from '../../recurrence/check-usage.ts';
import { CHECK_STATE_LABELS, formatCheckUsage } from '../../reports/check-report.ts';
import { describeHookProblem } from '../../install/problems.ts';
import type { HomeReader } from '../reader.ts';
import { createJsonParameterSchema, paginateItems, pagingSchema, parseQuery, type ResultPage } from './request.ts';

const triggerPreviewSchema = z.object({ project: z.string(), trigger: createJsonParameterSchema(matcherSchema) });
const checkPreviewSchema = z.object({ project: z.string(), check: createJsonParameterSchema(checkSchema) });

export interface CheckDetail {
  setting: Context['config']['enforcement'];
  /** Whether the check's status and `setting` ask for enforcement. It also needs a live learning and working hooks. */
  is_enforced: boolean;
  /** Since when it is enforced, or why it is not. */
  enforcement: string;
  /** Null if the learning has no check. */
  replay: CheckPreview | null;
  /** The refusals, requests and overrides of the learning's check and guard. */
  usage: string;
  last_action_at: string | null;
}

export interface CheckList extends ResultPage<CheckRow & { state_label: string; usage: string }> {
  /** Why no guard or check can be enforced, or null. */
  hook_problem: string | null;
}

export function createCheckRoutes(reader: HomeReader): Hono {
  const { home } = reader.environment;
  return new Hono()
    .get('/checks', (httpContext) => {
      const { config, pending } = reader.getHealthInputs();
      const rows = buildCheckRows(reader.getStore(), config, readCheckLog(home), pending);
      const page = paginateItems(rows, parseQuery(httpContext, pagingSchema), (row) => ({
        ...row,
        state_label: CHECK_STATE_LABELS[row.state],
        usage: formatCheckUsage(row),
      }));
      return httpContext.json({ ...page, hook_problem: describeHookProblem(reader.openContext()) } satisfies CheckList);
    })
    .get('/trigger-preview', (httpContext) => {
      const { project, trigger } = parseQuery(httpContext, triggerPreviewSchema);
      return httpContext.json(previewTrigger(home, project, trigger));
    })
    .get('/check-preview', (httpContext) => {
      const { project, check } = parseQuery(httpContext, checkPreviewSchema);
      return httpContext.json(previewCheck(home, project, check));
    })
    .get('/learnings/:id/check', (httpContext) =>
      httpContext.json(buildCheckDetail(reader.openContext(), reader.getStore(), httpContext.req.param('id'))),
    );
}

function buildCheckDetail({ home, config, now }: Context, store: Store, id: string): CheckDetail {
  const learning = findLearning(store, id);
  const [replay] = replayLearnings(home, [learning].filter(hasCheck), now());
  const logEntries = readCheckLog(home).filter((entry) => entry.learning === learning.id);
  return {
    setting: config.enforcement,
    is_enforced: isCheckEnforced(learning, config),
    enforcement: describeEnforcement(learning, config, store),
    replay: replay ? toCheckPreview(replay.summary) : null,
    usage: formatCheckUsage(countCheckUsage(logEntries)),
    last_action_at: logEntries.at(-1)?.at ?? null,
  };
}
