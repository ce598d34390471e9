import { describe, expect, it } from 'vitest';
import { runLocalProducer } from '../../../lib/analyze/local/produce.ts';
import { createBatchId } from '../../../lib/domain/batch.ts';
import { addActivity } from '../../../lib/evidence/activity.ts';
import { integrateBatch } from '../../../lib/integrate/batch.ts';
import { openStore } from '../../../lib/learnings/store.ts';
import { runTransaction } from '../../../lib/learnings/transact.ts';
import { scanHistory } from '../../../lib/pipeline/scan.ts';
import { finalizeDrafts } from '../../../lib/proposals/finalize.ts';
import { saveProposals } from '../../../lib/proposals/storage.ts';
import { createSandbox } from '../../support/sandbox.ts';
import { config, createSession } from './calls.ts';

function createSessions(days, createSteps) {
  return days.flatMap((day) => createSession(day, createSteps(day)));
}

function createFixture() {
  const sandbox = createSandbox();
  /** Adds `activity`, then proposes and integrates on `day`. Returns the proposals. */
  return function runNight(day, activity) {
    sandbox.setClock(day);
    const context = sandbox.stepContext();
    addActivity(sandbox.home, activity, context.now());
    const store = openStore(context);
    const runMetadata = { ...context, now: context.now() };
    const { proposals } = finalizeDrafts(runLocalProducer(context, store).drafts, { store, pending: [], runMetadata });
    saveProposals(sandbox.home, proposals);
    const options = { config: context.config, batch: createBatchId(context.day, []), replay: () => null };
    runTransaction(context, (writer) => integrateBatch(writer, proposals, options));
    return proposals;
  };
}

function learnContents(activity) {
  return createFixture()(10, activity).map(({ lesson }) => lesson.content);
}

function listKinds(proposals) {
  return proposals.map(({ kind }) => kind);
}

describe('wrong paths', () => {
  const createRead = (root, path) => ({ tool: 'Read', input: `${root}/conf/${path}`, directory: 'conf' });
  const createSteps = (root, correctName = 'app.yaml') => [
    { ...createRead(root, 'app.yml'), outcome: 'failed', error: 'File does not exist.' },
    createRead(root, correctName),
  ];
  const createWorktreeSessions = (days) => createSessions(days, (day) => createSteps(`/src/tree-${day}`));

  it('gives the path that then worked', () => {
    expect(learnContents(createSessions([0, 1], () => createSteps('/src/shop')))).toEqual([
      '`/src/shop/conf/app.yml` has failed with "File does not exist". What worked: `/src/shop/conf/app.yaml`',
    ]);
  });

  it('gives relative paths when each session has its own worktree', () => {
    expect(learnContents(createWorktreeSessions([0, 1]))).toEqual([
      '`conf/app.yml` did not exist in earlier sessions. The file was `conf/app.yaml`.',
    ]);
  });

  it.each(['app.css', 'db.yml'])('does not take %s for the missing file', (name) => {
    expect(learnContents(createSessions([0, 1], (day) => createSteps(`/src/tree-${day}`, name)))).toEqual([]);
  });

  it('retires the learning once the path exists', () => {
    const runNight = createFixture();
    runNight(2, createWorktreeSessions([0, 1]));
    expect(listKinds(runNight(6, createSession(5, [createRead('/src/tree-5', 'app.yml')])))).toEqual(['deprecate']);
  });
});

describe('unknown names', () => {
  const createFailure = (tool, input, message) => [
    { tool, input, outcome: 'failed', error: `<tool_use_error>${message}</tool_use_error>` },
  ];
  const parameterError = 'InputValidationError: Grep failed due to:\nAn unexpected parameter `-l` was provided';

  it.each([
    ['TodoRead', '', 'Error: No such tool available: TodoRead', 'The tool `TodoRead` did not exist'],
    ['Skill', 'ship', 'Unknown skill: ship', 'The skill `ship` did not exist'],
    ['Agent', 'Review', "Agent type 'critic' not found. Available agents: Plan", 'The subagent type `critic`'],
    ['Grep', 'total', parameterError, 'The `Grep` tool has rejected the parameter `-l`'],
  ])('learns from a failed %s call', (tool, input, message, expected) => {
    const activity = createSessions([0, 1], () => createFailure(tool, input, message));
    expect(learnContents(activity)).toEqual([expect.stringContaining(expected)]);
  });

  it('needs two sessions', () => {
    expect(learnContents(createSession(0, createFailure('Skill', 'ship', 'Unknown skill: ship')))).toEqual([]);
  });

  it.each([
    ['WebFetch', 'docs', 'Error: No such tool available: Edit'],
    ['Skill', 'ship', 'Unknown skill: security-review'],
  ])('ignores an error of %s that names something else', (tool, input, message) => {
    expect(learnContents(createSessions([0, 1], () => createFailure(tool, input, message)))).toEqual([]);
  });
});

describe('refusals', () => {
  const createRefusal = (text, error = "The user doesn't want to proceed with this tool use.") => [
    { input: 'cd web && npm install', outcome: 'refused', error },
    { kind: 'prompt', text },
  ];
  const feedback = 'no, use pnpm instead of npm';

  it("quotes the user's feedback", () => {
    expect(learnContents(createSessions([0, 1], () => createRefusal(feedback)))).toEqual([
      'The user has refused `npm install` in several sessions, saying: "use pnpm instead of npm"',
    ]);
  });

  it.each([
    "don't install packages yet",
    'use pnpm this time',
    "don't do that",
    'retry the install',
    "don't install, I'll run the installer myself",
  ])('makes no rule of "%s"', (text) => {
    expect(learnContents(createSessions([0, 1], () => createRefusal(text)))).toEqual([]);
  });

  it('makes no rule of one refusal', () => {
    expect(learnContents(createSession(0, createRefusal(feedback)))).toEqual([]);
  });

  it('makes no rule against a command that the user usually allows', () => {
    const activity = createSessions([0, 1, 2, 3], (day) => (day < 2 ? createRefusal(feedback) : ['npm install']));
    expect(learnContents(activity)).toEqual([]);
  });

  it.each([
    [{ input: 'git push origin main' }, 'git push origin fix', "don't push to main", 'git push main'],
    [
      { tool: 'Edit', input: '/src/api.ts' },
      { tool: 'Edit', input: '/src/a.ts' },
      "don't edit generated code",
      'Edit api.ts',
    ],
  ])('tells the refused call %j from allowed ones', (refusedCall, allowedCall, text, subject) => {
    const [refusal, prompt] = createRefusal(text);
    const activity = createSessions([0, 1], () => [{ ...refusal, ...refusedCall }, prompt, allowedCall]);
    expect(learnContents(activity)).toEqual([expect.stringContaining(`refused \`${subject}\``)]);
  });

  it('ignores a call that a hook refused', () => {
    expect(learnContents(createSessions([0, 1], () => createRefusal(feedback, 'Hook denied')))).toEqual([]);
  });

  it('leaves an explicit rule to the stated producer, and shows it in the scan', () => {
    const activity = createSessions([0, 1], () => createRefusal('never use npm'));
    expect(learnContents(activity)).toEqual([]);
    expect(scanHistory(activity, config).mistakes).toMatchObject([{ form: 'npm install', advice: 'never use npm' }]);
  });
});

describe('lint rules', () => {
  const edit = { tool: 'Edit', input: '/src/shop/cart/total.go' };
  const createReport = (rule, linter = 'golangci-lint') => ({
    input: 'make lint | tail',
    violations: [{ linter, rule, path: 'cart/total.go' }],
  });
  const report = createReport('wrapcheck');
  const correctedSteps = [edit, report, edit, 'make lint'];

  it('says how to write the code', () => {
    expect(learnContents(createSessions([0, 1, 2], () => correctedSteps))).toEqual([
      expect.stringMatching(/`wrapcheck`\. Wrap an error/),
    ]);
  });

  it('names the formatter, with the runner that worked', () => {
    const steps = [edit, createReport('format', 'ruff'), 'ruff format --check .', 'uv run ruff format cart'];
    expect(learnContents(createSessions([0, 1, 2], () => steps))).toEqual([
      expect.stringContaining('Run `uv run ruff format` for the files that you changed'),
    ]);
  });

  it.each([
    ['the agent had not edited the file', [report, edit, 'make lint']],
    ['the violation remained', [edit, report, edit, report]],
    ['the linter did not run again', [edit, report, edit]],
  ])('learns nothing if %s', (_, steps) => {
    expect(learnContents(createSessions([0, 1, 2], () => steps))).toEqual([]);
  });

  it('needs three sessions', () => {
    expect(learnContents(createSessions([0, 1], () => correctedSteps))).toEqual([]);
  });

  it('proposes a rule once, and a second rule separately', () => {
    const runNight = createFixture();
    runNight(
      3,
      createSessions([0, 1, 2], () => correctedSteps),
    );
    const activity = createSessions([4, 5, 6], () => [...correctedSteps, createReport('nilnil'), edit, 'make lint']);
    expect(runNight(7, activity)).toMatchObject([
      { kind: 'add', lesson: { content: expect.stringContaining('nilnil') } },
    ]);
  });

  it('appears in the scan', () => {
    const { mistakes } = scanHistory(
      createSessions([0, 1, 2], () => correctedSteps),
      config,
    );
    expect(mistakes).toMatchObject([{ form: 'golangci-lint wrapcheck', sessions: 3, wasted_calls: 3 }]);
  });
});
