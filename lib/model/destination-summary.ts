import type { HomePaths } from '../base/paths.ts';
import { getProvider } from './providers/table.ts';
import { type Destination, isModelAbsent } from './destination.ts';
import { formatSingleLine } from '../text/display.ts';

/** A `Destination` without its secrets. */
export interface DestinationSummary {
  backend: Destination['backend'];
  /** Null when nothing is sent, or when the client's own settings determine the URL. */
  base_url: string | null;
  /** The problem code when nothing is sent. */
  reason: string | null;
  description: string;
}

export interface ModelStatus extends DestinationSummary {
  /** Set only when a scheduled nightly run has a different destination from a command in this shell. */
  scheduled: DestinationSummary | null;
}

export function summarizeDestination(destination: Destination, home: HomePaths): DestinationSummary {
  const { backend } = destination;
  if (destination.backend === 'none') {
    const { problem } = destination;
    const cause = isModelAbsent(problem) ? problem.message : `${problem.message} ${problem.fix}`;
    return { backend, base_url: null, reason: problem.code, description: `nothing is sent. ${cause}` };
  }
  const { base_url, description } = getProvider(destination.backend).summarizeDestination(destination, home);
  return { backend, base_url, reason: null, description };
}

export function formatModelStatus({ description, scheduled }: ModelStatus): string[] {
  return [description, ...(scheduled ? [`in a scheduled night, ${scheduled.description}`] : [])].map((line) =>
    formatSingleLine(line),
  );
}
