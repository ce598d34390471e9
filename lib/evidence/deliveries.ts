import { listDailyFiles, readValidRows } from '../base/jsonl.ts';
import type { HomePaths } from '../base/paths.ts';
import { type Delivery, deliverySchema } from '../domain/delivery.ts';

/** Oldest first. */
export function readDeliveries(home: HomePaths): Delivery[] {
  return listDeliveryFiles(home).flatMap(readDeliveryFile);
}

export function listDeliveryFiles(home: HomePaths): string[] {
  return listDailyFiles(home.injectionLog);
}

/** Hooks append without a lock and can be killed mid-line, so a corrupt row is skipped and counted. */
export function readDeliveryFile(path: string): Delivery[] {
  return readValidRows(path, deliverySchema);
}

/** Maps each learning id to the deliveries that included it. */
export function indexDeliveries(deliveries: readonly Delivery[]): Map<string, Delivery[]> {
  const deliveriesById = new Map<string, Delivery[]>();
  for (const delivery of deliveries)
    for (const id of delivery.learnings) deliveriesById.getOrInsert(id, []).push(delivery);
  return deliveriesById;
}

/** Maps each session to the time of its first delivery. */
export function mapFirstDeliveryTimes(deliveries: readonly Delivery[]): Map<string, string> {
  const newestFirst = deliveries.toSorted((left, right) => right.at.localeCompare(left.at));
  return new Map(newestFirst.map(({ session, at }) => [session, at]));
}
