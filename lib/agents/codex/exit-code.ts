import { readFileEnd } from '../../base/read.ts';
import { asFields, parseFields } from '../transcripts/fields.ts';

const SEARCHED_BYTES = 512 * 1024;

/** A hook's payload lacks the exit code, but the rollout has it by then. Null if it is not among the last records. */
export function readExitCode(rolloutPath: string, callId: string): number | null {
  const lines = readFileEnd(rolloutPath, SEARCHED_BYTES).toString().split('\n');
  const line = lines.findLast((candidate) => candidate.includes(`"${callId}"`) && candidate.includes('"exit_code":'));
  const payload = asFields(parseFields(line ?? '')?.payload);
  const { exit_code } = asFields(payload.item ?? payload);
  return typeof exit_code === 'number' ? exit_code : null;
}
