import * as z from 'zod';
import { parseJson } from '../base/json.ts';
import type { HomePaths } from '../base/paths.ts';
import { readText } from '../base/read.ts';
import type { Learning } from '../domain/learning.ts';
import { getEvidenceScope, isLimitedScope, type LocationScope } from '../domain/location-scope.ts';
import { getBranchStatesPath } from './identity.ts';

const branchStateSchema = z.object({
  merged: z.boolean(),
  /** The branch's last known commit, by which a merge is detected after the branch is deleted. */
  tip: z
    .string()
    .regex(/^[\da-f]+$/)
    .optional(),
});
export type BranchState = z.infer<typeof branchStateSchema>;
/** By the id of each learning whose evidence is from one branch. */
export type BranchStates = Record<string, BranchState>;

/** A corrupt file counts as empty, and the next run rebuilds it. */
export function readBranchStates(home: HomePaths): BranchStates {
  const parsed = parseJson(readText(getBranchStatesPath(home)) ?? '', z.record(z.string(), branchStateSchema));
  return parsed.ok ? parsed.value : {};
}

/** A new version of a learning inherits the state of the one that it supersedes. */
export function findBranchState({ id, supersedes }: Learning, states: BranchStates): BranchState | undefined {
  return [id, ...supersedes].map((key) => states[key]).find(Boolean);
}

/** The `learnings` that apply in their whole project, as those in an instruction file must. */
export function filterUnscoped(home: HomePaths, learnings: readonly Learning[]): Learning[] {
  const states = readBranchStates(home);
  return learnings.filter((learning) => !isLimitedScope(getDeliveryScope(learning, states)));
}

/** Where `learning` is delivered: where its mistake was seen, but on every branch once its branch is merged. */
export function getDeliveryScope(learning: Learning, states: BranchStates): LocationScope {
  const scope = getEvidenceScope(learning);
  if (findBranchState(learning, states)?.merged) delete scope.branch;
  return scope;
}
