import { join } from 'node:path';
import { DAY_MS, getHoursSince } from '../base/clock.ts';
import type { Environment } from '../base/environment.ts';
import type { ErrorDetails } from '../base/errors.ts';
import type { HomePaths } from '../base/paths.ts';
import { writeFileAtomic } from '../base/write.ts';
import type { Health } from '../domain/health.ts';
import { applyHealthAge } from '../domain/health-age.ts';
import { truncateEnd } from '../text/truncate.ts';
import { tryWrite, readStateJson } from './files.ts';
import { wrapInFrame, escapeFrameText, formatQuote } from './frame.ts';
import type { HookResponse } from '../agents/hook-event.ts';
import type { RecallIndex } from './recall-index.ts';

const MAX_REASONS = 2;
const MAX_REASON_CHARS = 200;
const MENTION_AFTER_RED_RUNS = 3;
const MAX_QUOTED_CHANGES = 3;
const MAX_QUOTE_CHARS = 60;
const FIRST_RUN_DEADLINE_HOURS = 36;
const NEVER_RAN: ErrorDetails = {
  code: 'never_ran',
  message: 'No night has run since it was set up.',
  fix: 'Run `dream-daily`, then check the scheduler with `dream schedule status`.',
};

/** Returns a health warning if there is one, otherwise a summary of recent changes, at most once a day. */
export function createNotice({ home, now: clock }: Environment, index: RecallIndex): HookResponse {
  if (index.problem) return formatHealthWarning([index.problem], false);
  if (!index.enabled) return {};
  const now = clock();
  const stored = readStateJson<Health>(home.health);
  if (!stored) return isFirstRunOverdue(home, now) ? formatHealthWarning([NEVER_RAN], false) : {};
  try {
    const { reasons, consecutive_red_nights, recent_changes } = applyHealthAge(stored, now);
    const redReasons = reasons.filter(({ severity }) => severity === 'red');
    if (redReasons.length > 0) return formatHealthWarning(redReasons, consecutive_red_nights >= MENTION_AFTER_RED_RUNS);
    return formatChangeNotice(home, recent_changes, now);
  } catch {
    // The next run rewrites the health file. An invalid one must not prevent delivery.
    return {};
  }
}

function isFirstRunOverdue(home: HomePaths, now: Date): boolean {
  const installation = readStateJson<{ set_up_at: string | null }>(join(home.state, 'installation.json'));
  return getHoursSince(installation?.set_up_at ?? '', now) >= FIRST_RUN_DEADLINE_HOURS;
}

function formatHealthWarning(reasons: readonly ErrorDetails[], isPersistent: boolean): HookResponse {
  const formatReason = (text: string): string => truncateEnd(escapeFrameText(text), MAX_REASON_CHARS);
  const lines = reasons
    .slice(0, MAX_REASONS)
    .map(({ message, fix }) => `- ${formatReason(message)} Fix: ${formatReason(fix)}`);
  const advice = isPersistent
    ? 'It has been so for several nights: tell the user once in this session.'
    : 'This is for your information, and no task.';
  return {
    message: ['Dreaming needs attention (`dream status` has more):', ...lines].join('\n'),
    context: wrapInFrame([`Dreaming, which keeps notes from past sessions, is not working. ${advice}`, ...lines]),
  };
}

// Only the user sees the quotes: the changes may be pending activation, or belong to other projects.
function formatChangeNotice(home: HomePaths, changes: Health['recent_changes'], now: Date): HookResponse {
  const path = join(home.state, 'notice.json');
  const lastShownAt = new Date(readStateJson<{ at: string }>(path)?.at ?? Number.NaN);
  if (lastShownAt.toDateString() === now.toDateString()) return {};
  const since = lastShownAt < now ? lastShownAt.getTime() : now.getTime() - DAY_MS;
  const newChanges = changes.filter(({ at }) => Date.parse(at) > since);
  if (newChanges.length === 0 || !tryWrite(() => writeFileAtomic(path, JSON.stringify({ at: now })))) return {};
  const parts = ['learned', 'retired'].flatMap((kind) => {
    const changesOfKind = newChanges.filter(({ change }) => change === kind);
    return changesOfKind.length > 0
      ? [`${kind} ${changesOfKind.length}${kind === 'learned' ? formatQuotes(changesOfKind) : ''}`]
      : [];
  });
  return { message: `Dreaming ${parts.join(' and ')}. To veto a change, use /dream-review or \`dream review\`.` };
}

function formatQuotes(changes: Health['recent_changes']): string {
  const quoted = changes
    .slice(0, MAX_QUOTED_CHANGES)
    .map(({ project, content }) => `${escapeFrameText(project)}: ${formatQuote(content, MAX_QUOTE_CHARS)}`);
  const omittedCount = changes.length - quoted.length;
  return ` (${[...quoted, ...(omittedCount > 0 ? [`${omittedCount} more`] : [])].join('; ')})`;
}
