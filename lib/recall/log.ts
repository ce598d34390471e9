import { join } from 'node:path';
import { formatUtcDay } from '../base/clock.ts';
import type { Environment } from '../base/environment.ts';
import type { CheckLogEntry } from '../domain/check.ts';
import type { Delivery } from '../domain/delivery.ts';
import { appendLine, tryWrite } from './files.ts';

export function logDelivery(
  { home, now }: Pick<Environment, 'home' | 'now'>,
  metadata: Omit<Delivery, 'at' | 'learnings'>,
  learnings: readonly { id: string }[],
): void {
  if (learnings.length === 0) return;
  const row: Delivery = { at: now().toISOString(), ...metadata, learnings: learnings.map(({ id }) => id) };
  appendDailyRow(home.injectionLog, row);
}

export function logCheckAction(
  { home, now }: Pick<Environment, 'home' | 'now'>,
  entry: Omit<CheckLogEntry, 'at'>,
): void {
  appendDailyRow(home.checkLog, { at: now().toISOString(), ...entry });
}

function appendDailyRow(directory: string, row: { at: string }): void {
  tryWrite(() => appendLine(join(directory, `${formatUtcDay(row.at)}.jsonl`), JSON.stringify(row)));
}
