import { join } from 'node:path';
import { readJson, writeJson } from '../base/json.ts';
import type { HomePaths } from '../base/paths.ts';
import { type Measurement, recurrenceStateSchema } from '../domain/recurrence.ts';

export function readMeasurements(home: HomePaths): Measurement[] {
  const fix = 'Delete it. The counts are then recomputed from the last 120 days.';
  return readJson(getStatePath(home), recurrenceStateSchema, fix)?.measurements ?? [];
}

export function saveMeasurements(home: HomePaths, measurements: Measurement[]): void {
  writeJson(getStatePath(home), { v: 1, measurements });
}

/** Maps each learning id to its measurement with the most exposed sessions. */
export function indexMeasurements(measurements: readonly Measurement[]): Map<string, Measurement> {
  const byExposure = measurements.toSorted((left, right) => left.exposed.sessions - right.exposed.sessions);
  return new Map(byExposure.map((measurement) => [measurement.learning, measurement]));
}

function getStatePath(home: HomePaths): string {
  return join(home.state, 'recurrence.json');
}
