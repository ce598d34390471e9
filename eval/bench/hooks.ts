// Times each hook as the agent spawns it, interleaved with a bare `node -e 0`.
// Usage: npm run bench -- --only hooks
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type Environment, resolveEnvironment } from '../../lib/base/environment.ts';
import { createHashId } from '../../lib/base/hash.ts';
import { getPackagePath } from '../../lib/base/package-root.ts';
import type { Learning } from '../../lib/domain/learning.ts';
import type { Matcher } from '../../lib/domain/matcher.ts';
import { getHookCommand, createHookSettings } from '../../lib/agents/command-hooks/installer.ts';
import { CLAUDE_HOOK_OPTIONS } from '../../lib/agents/claude/installer.ts';
import { createLearning } from '../../lib/proposals/applier.ts';
import { runTransaction } from '../../lib/learnings/transact.ts';

export interface HookTiming {
  name: string;
  median_ms: number;
  bare_node_ms: number;
  ratio: number;
}

export interface HookScenario {
  name: string;
  payload: object;
  expectsOutput: boolean;
  /** Runs before each timed call. */
  prepareHome?(environment: Pick<Environment, 'home' | 'env'>, round: number): void;
}

export const createBashPayload = (eventName: string, command: string, error?: string): object => ({
  hook_event_name: eventName,
  tool_name: 'Bash',
  tool_input: { command },
  error,
});
const createPromptPayload = (text: string): object => ({ hook_event_name: 'UserPromptSubmit', prompt: text });
const SESSION_START_PAYLOAD = { hook_event_name: 'SessionStart', source: 'startup' };
const SCENARIOS: HookScenario[] = [
  {
    name: 'PreToolUse, no match',
    payload: createBashPayload('PreToolUse', 'git status --short'),
    expectsOutput: false,
  },
  {
    name: 'PostToolUseFailure, no match',
    payload: createBashPayload('PostToolUseFailure', 'make', 'Error 2'),
    expectsOutput: false,
  },
  {
    name: 'UserPromptSubmit, no match',
    payload: createPromptPayload('Why is the login page slow?'),
    expectsOutput: false,
  },
  { name: 'SessionStart', payload: SESSION_START_PAYLOAD, expectsOutput: true },
  { name: 'SubagentStart', payload: { hook_event_name: 'SubagentStart', agent_id: 'a1' }, expectsOutput: true },
  {
    name: 'UserPromptSubmit, match',
    payload: createPromptPayload('Please deploy service3 today'),
    expectsOutput: true,
  },
  {
    name: 'PreToolUse, refusal',
    payload: createBashPayload('PreToolUse', 'cd api && tool1 build --all'),
    expectsOutput: true,
  },
  {
    name: 'PostToolUseFailure, hint',
    payload: createBashPayload('PostToolUseFailure', 'tool0 run', 'Exit code 1\nfatal: module0 is missing'),
    expectsOutput: true,
  },
  {
    name: 'SessionStart, first after a change',
    payload: SESSION_START_PAYLOAD,
    expectsOutput: true,
    prepareHome: ({ env }, round) => runDream(env, 'add', `Run script${round} before a release.`, '--project', 'shop'),
  },
  {
    name: 'SessionStart, no index',
    payload: SESSION_START_PAYLOAD,
    expectsOutput: true,
    prepareHome: ({ home }) => rmSync(home.cache, { recursive: true, force: true }),
  },
];

/** Medians over `roundCount` calls, with `learningCount` learnings in the project, of which 80% have a trigger. */
export function benchmarkHooks(learningCount = 1000, roundCount = 21): HookTiming[] {
  const learnings = Array.from({ length: learningCount }, (_, index) => generateLearning(index, new Date()));
  return timeScenarios(learnings, SCENARIOS, roundCount);
}

/** Times `scenarios` in a new home whose project `shop` has `learnings`. */
export function timeScenarios(
  learnings: readonly Learning[],
  scenarios: readonly HookScenario[],
  roundCount: number,
): HookTiming[] {
  const userHome = realpathSync(mkdtempSync(join(tmpdir(), 'dream-bench-')));
  try {
    const environment = resolveEnvironment({ HOME: userHome, PATH: '/usr/bin:/bin' });
    const cwd = join(userHome, 'shop');
    mkdirSync(cwd);
    // Any command bundles the current sources.
    runDream(environment.env, '--version');
    createHookSettings(environment.home, CLAUDE_HOOK_OPTIONS, true);
    runTransaction(environment, ({ record }) => {
      for (const after of learnings) {
        record({ actor: 'person', op: 'import', project: 'shop', changes: [{ id: after.id, before: null, after }] });
      }
    });
    return scenarios.map((scenario) => timeScenario(scenario, environment, cwd, roundCount));
  } finally {
    rmSync(userHome, { recursive: true, force: true });
  }
}

function runDream(env: Environment['env'], ...args: string[]): void {
  execFileSync(process.execPath, [getPackagePath('bin', 'dream'), ...args], { env, stdio: 'pipe' });
}

function timeScenario(
  scenario: HookScenario,
  { home, env }: Pick<Environment, 'home' | 'env'>,
  cwd: string,
  roundCount: number,
): HookTiming {
  const timeProcess = (program: string, args: string[], input: string, expectsOutput: boolean): number => {
    const startMs = performance.now();
    const { stdout } = spawnSync(program, args, { input, env, encoding: 'utf8' });
    if ((stdout !== '') !== expectsOutput)
      throw new Error(
        `Expected ${expectsOutput ? 'output' : 'no output'} in scenario "${scenario.name}", got ${JSON.stringify(stdout)}.`,
      );
    return performance.now() - startMs;
  };
  const pairs = Array.from({ length: roundCount }, (_, round) => {
    scenario.prepareHome?.({ home, env }, round);
    const input = JSON.stringify({ ...scenario.payload, cwd, session_id: `${scenario.name} ${round}` });
    const hookMs = timeProcess('/bin/sh', ['-c', getHookCommand(home, 'claude')], input, scenario.expectsOutput);
    return { hookMs, bareNodeMs: timeProcess(process.execPath, ['-e', '0'], '', false) };
  });
  const [hookMs, bareNodeMs] = [
    computeMedian(pairs.map((pair) => pair.hookMs)),
    computeMedian(pairs.map((pair) => pair.bareNodeMs)),
  ];
  const roundToHundredths = (value: number): number => Math.round(value * 100) / 100;
  return {
    name: scenario.name,
    median_ms: roundToHundredths(hookMs),
    bare_node_ms: roundToHundredths(bareNodeMs),
    ratio: roundToHundredths(hookMs / bareNodeMs),
  };
}

function generateLearning(index: number, now: Date): Learning {
  const triggers: (Matcher | null)[] = [
    { kind: 'regex', value: `^tool${index} (run|start)\\b` },
    { kind: 'command_prefix', value: `tool${index} build` },
    { kind: 'path_glob', value: `area${index}/**/*.sql` },
    { kind: 'phrase_set', value: [`deploy service${index}`, `release service${index}`] },
    null,
  ];
  const mistake: Matcher = { kind: 'regex', value: `^tool${index} .*\\n=> .*module${index} is missing` };
  return createLearning(
    {
      id: createHashId(index),
      project: 'shop',
      type: 'pitfall',
      source: index % 7 === 0 ? 'user-stated' : 'inferred',
      confidence: 5 + (index % 4),
      content: `In area${index % 97}, tool${index} fails unless module${index} was generated first. Run script${index % 211} with profile${index % 53}, wait for queue${index % 31} to drain, and only then start service${index}.`,
      trigger: triggers[index % triggers.length] ?? null,
      mistake: index % triggers.length === 0 ? mistake : null,
      guard: true,
    },
    now,
  );
}

function computeMedian(values: number[]): number {
  return values.toSorted((left, right) => left - right)[Math.floor(values.length / 2)] ?? Number.NaN;
}
