import type { Environment } from '../base/environment.ts';
import type { ScanResult } from '../domain/scan.ts';
import type { TranscriptSources } from '../reports/scan.ts';
import { getDreamCommand, readCommandOutput } from './child-command.ts';

export type ScanReport = ScanResult & TranscriptSources;

/** Returns the output of `dream scan --json`. */
export function runScanCommand(environment: Environment): Promise<ScanReport> {
  return readCommandOutput(environment, getDreamCommand('scan'));
}
