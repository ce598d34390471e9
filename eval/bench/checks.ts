// Times the hooks that enforce checks, late in a long session.
// Usage: npm run bench -- --only checks
import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { createHashId } from '../../lib/base/hash.ts';
import type { HomePaths } from '../../lib/base/paths.ts';
import type { Check } from '../../lib/domain/check.ts';
import type { Learning } from '../../lib/domain/learning.ts';
import { createLearning } from '../../lib/proposals/applier.ts';
import { openCheckState } from '../../lib/recall/checks/state.ts';
import { getSessionsDirectory, toFileName } from '../../lib/recall/files.ts';
import { compileCheck } from '../../lib/triggers/checks/evaluate.ts';
import { createBashPayload, type HookScenario, type HookTiming, timeScenarios } from './hooks.ts';

const createEditPayload = (eventName: string, file_path: string): object => ({
  hook_event_name: eventName,
  tool_name: 'Edit',
  tool_input: { file_path },
});
const SCENARIOS: HookScenario[] = [
  { name: 'PreToolUse, no match', payload: createBashPayload('PreToolUse', 'git status'), expectsOutput: false },
  {
    name: 'PreToolUse, satisfied',
    payload: createBashPayload('PreToolUse', 'make verify1 && tool1 push'),
    expectsOutput: false,
  },
  {
    name: 'PreToolUse, refusal',
    payload: createBashPayload('PreToolUse', 'cd api && tool0 merge'),
    expectsOutput: true,
  },
  { name: 'PostToolUse, no match', payload: createBashPayload('PostToolUse', 'git status'), expectsOutput: false },
  {
    name: 'PostToolUse, required command',
    payload: createBashPayload('PostToolUse', 'make verify1'),
    expectsOutput: false,
  },
  { name: 'PostToolUse, edit', payload: createEditPayload('PostToolUse', 'area2/schema.sql'), expectsOutput: false },
  {
    name: 'UserPromptSubmit, requested call',
    payload: { hook_event_name: 'UserPromptSubmit', prompt: 'Looks good, run tool0 merge.' },
    expectsOutput: false,
  },
  { name: 'Stop, request', payload: { hook_event_name: 'Stop' }, expectsOutput: true },
];

/** Each of the session's `callCount` calls changes the state of a check, which is the worst case. */
export function benchmarkChecks(checkCount: number, callCount: number, roundCount = 21): HookTiming[] {
  const checks = Array.from({ length: checkCount }, (_, index) => generateCheck(index));
  const scenarios = SCENARIOS.map(
    (scenario): HookScenario => ({
      ...scenario,
      prepareHome: ({ home }, round) => {
        const getPath = (session: string): string => join(getSessionsDirectory(home), `${toFileName(session)}.checks`);
        if (!existsSync(getPath('template'))) simulateSession(home, 'template', checks, callCount);
        cpSync(getPath('template'), getPath(`${scenario.name} ${round}`));
      },
    }),
  );
  return timeScenarios(checks.map(createCheckedLearning), scenarios, roundCount);
}

/** Alternates between a required command and an edit, which invalidates it. */
function simulateSession(home: HomePaths, session: string, checks: readonly Check[], callCount: number): void {
  let store = openCheckState(home, session);
  const evaluators = checks.map((check) => ({ stateKey: createHashId(check), evaluate: compileCheck(check) }));
  for (let index = 0; index < callCount; index++) {
    const checkIndex = (3 * index + 1) % (checks.length - (checks.length % 3));
    const call =
      index % 2 === 0
        ? { tool: 'Edit', input: 'area2/schema.sql' }
        : { tool: 'Bash', input: `make verify${checkIndex}` };
    const event = { kind: 'call', call, outcome: 'ok', getBranch: () => 'main' } as const;
    store.update(
      Object.fromEntries(
        evaluators.map(({ stateKey, evaluate }) => [stateKey, evaluate(store.getState(stateKey), event).state]),
      ),
    );
    // A hook opens the state anew, and so writes the snapshots.
    store = openCheckState(home, session);
  }
}

function generateCheck(index: number): Check {
  if (index % 3 === 0) return { kind: 'forbid', call: { kind: 'regex', value: `^tool${index} (merge|delete)\\b` } };
  const required = { kind: 'command_prefix', value: `make verify${index}` } as const;
  return index % 3 === 1
    ? { kind: 'require_before', call: { kind: 'command_prefix', value: `tool${index} push` }, required }
    : { kind: 'require_after', call: { kind: 'path_glob', value: `area${index}/**/*.sql` }, required };
}

function createCheckedLearning(check: Check, index: number): Learning {
  const now = new Date();
  return createLearning(
    {
      id: createHashId(index),
      project: 'shop',
      type: 'preference',
      source: 'user-stated',
      confidence: 9,
      content: `Follow procedure ${index} of the release guide.`,
      check,
      check_status: { state: 'manual', since: now.toISOString() },
    },
    now,
  );
}
