import type { Counts } from '../../base/collections.ts';
import { listDroppedCounts } from '../../reports/steps.ts';
import { GLOBAL_PROJECT } from '../../domain/scope.ts';

const SESSION_ID_CHARS = 8;
const DAY_FORMAT = new Intl.DateTimeFormat('en-GB', { dateStyle: 'medium' });
const MINUTE_FORMAT = new Intl.DateTimeFormat('en-GB', { dateStyle: 'medium', timeStyle: 'short' });
const TIME_FORMAT = new Intl.DateTimeFormat('en-GB', { timeStyle: 'short' });

export function formatDay(time: string): string {
  return DAY_FORMAT.format(new Date(time));
}

export function formatMinute(time: string): string {
  return MINUTE_FORMAT.format(new Date(time)).replaceAll(' ', '\u00a0');
}

export function formatTime(time: string): string {
  return TIME_FORMAT.format(new Date(time));
}

export function formatDuration(durationMs: number): string {
  return durationMs < 60_000 ? `${(durationMs / 1000).toFixed(1)} s` : `${Math.round(durationMs / 60_000)} min`;
}

export function formatNumber(count: number): string {
  return count.toLocaleString('en-US');
}

export function formatPercent(fraction: number): string {
  return `${Math.round(fraction * 100)}%`;
}

export function capitalizeText(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export function formatProject(project: string): string {
  return project === GLOBAL_PROJECT ? 'every project' : project;
}

/** Returns an empty string if `counts` has no omissions. */
export function formatOmissions(counts: Counts): string {
  const omissions = listDroppedCounts(counts).map(([reason, count]) => `${reason}\u00a0(${formatNumber(count)})`);
  return omissions.length > 0 ? `Left out: ${omissions.join('; ')}` : '';
}

export function formatSession(id: string): string {
  return `session ${id.slice(0, SESSION_ID_CHARS)}`;
}
