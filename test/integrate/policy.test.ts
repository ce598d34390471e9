import { describe, expect, test } from 'vitest';
import { toProposalTarget } from '../../lib/domain/proposal.ts';
import { readShadowLog } from '../../lib/proposals/shadow-log.ts';
import { createContent, createQuote } from '../support/builders.ts';
import { createInferredQuotes, createIntegrationSandbox } from '../support/integration.ts';
import { getTimeAfterDays } from '../support/sandbox.ts';

const generateItems = (count, createItem) => Array.from({ length: count }, (_, index) => createItem(index));
const createRuleDraft = (index, fields = {}) => ({
  lesson: createContent(`Rule number ${index}.`),
  evidence: [createQuote(`s${index}`)],
  ...fields,
});
const createInferredDraft = (index, fields = {}) =>
  createRuleDraft(index, { evidence: createInferredQuotes(`a${index}`, `b${index}`), ...fields });
const createTargetedDraft = (kind, learning, fields = {}) => ({
  kind,
  targets: [toProposalTarget(learning)],
  lesson: null,
  evidence: createInferredQuotes(`${learning.id}a`, `${learning.id}b`),
  ...fields,
});

describe('eligibility', () => {
  test.each([
    ['one user-authored quote at confidence 7', { confidence: 7 }, 'applied'],
    ['one user-authored quote at confidence 6', { confidence: 6 }, 'low_prevalence'],
    [
      'one inferred session at confidence 10',
      { confidence: 10, evidence: createInferredQuotes('a') },
      'low_prevalence',
    ],
    [
      'many quotes of one session',
      { evidence: [...createInferredQuotes('a'), createQuote('a', { own_words: false })] },
      'low_prevalence',
    ],
    ['two inferred sessions at confidence 8', { evidence: createInferredQuotes('a', 'b') }, 'applied'],
    [
      'two inferred sessions at confidence 6, recent',
      { confidence: 6, evidence: createInferredQuotes('a', 'b') },
      'applied',
    ],
    [
      'two inferred sessions at confidence 6, 200 days old',
      {
        confidence: 6,
        evidence: createInferredQuotes('a', 'b').map((quote) => ({ ...quote, at: getTimeAfterDays(-200) })),
      },
      'low_composite_score',
    ],
    [
      'four inferred sessions at confidence 4',
      { confidence: 4, evidence: createInferredQuotes('a', 'b', 'c', 'd') },
      'low_confidence',
    ],
  ])('%s', async (_, fields, expected) => {
    expect(await createIntegrationSandbox().integrateDrafts(fields)).toEqual([expected]);
  });

  test('the breakdown of the score is recorded', async () => {
    const sandbox = createIntegrationSandbox();
    await sandbox.integrateDrafts({ confidence: 7 });
    const { signals, score, weakest_signal } = sandbox.getStore().transactions[0].decision.eligibility;
    expect(signals).toEqual({ confidence: 0.7, prevalence: 1, recency: 1, novelty: 1 });
    expect(weakest_signal).toBe('confidence');
    expect(score).toBeCloseTo(0.88);
  });

  test('without the composite gate, an add requires the minimum confidence and two sessions', async () => {
    const sandbox = createIntegrationSandbox({ eligibility: { enabled: false } });
    const drafts = [
      createRuleDraft(1),
      createRuleDraft(2, { confidence: 7, evidence: createInferredQuotes('a', 'b') }),
      createRuleDraft(3, { evidence: createInferredQuotes('a', 'b') }),
    ];
    expect(await sandbox.integrateDrafts(...drafts)).toEqual(['low_prevalence', 'low_confidence', 'applied']);
  });

  test('an eviction also requires two sessions', async () => {
    const sandbox = createIntegrationSandbox();
    const [first] = sandbox.seedLearnings(...generateItems(10, (index) => `Fact ${index}.`));
    expect(
      await sandbox.integrateDrafts(createTargetedDraft('deprecate', first, { evidence: createInferredQuotes('a') })),
    ).toEqual(['low_prevalence']);
  });
});

describe('modes and activation delay', () => {
  test('off decides nothing, and nothing expires', async () => {
    const sandbox = createIntegrationSandbox({ enabled: 'off' });
    expect(await sandbox.integrateDrafts({})).toEqual(['pending']);
    sandbox.setClock(400);
    await sandbox.runStep('expire-pending');
    await sandbox.runStep('retention');
    expect(await sandbox.json('proposals')).toHaveLength(1);
  });

  test('shadow logs each decision once and does not modify the store', async () => {
    const sandbox = createIntegrationSandbox({ enabled: 'shadow' });
    expect(await sandbox.integrateDrafts(createRuleDraft(1), createRuleDraft(2, { confidence: 2 }))).toEqual([
      'pending',
      'pending',
    ]);
    expect((await sandbox.runStep('integrate')).counts).toEqual({ would_integrate: 1, would_skip: 1 });
    expect(readShadowLog(sandbox.home)).toHaveLength(2);
    expect(sandbox.getStore().transactions).toEqual([]);
  });

  test('until the activation delay ends, the old state stays visible', async () => {
    const sandbox = createIntegrationSandbox();
    const [toSupersede, toDeprecate] = sandbox.seedLearnings(
      'Node 18 builds the site.',
      'Doomed.',
      ...generateItems(3, (index) => `Z ${index}.`),
    );
    const before = sandbox.listLiveContents();
    await sandbox.integrateDrafts(
      createTargetedDraft('supersede', toSupersede, { lesson: createContent('Node 22 builds the site.') }),
      createTargetedDraft('deprecate', toDeprecate),
      createInferredDraft(1),
    );
    sandbox.setClock(0.99);
    expect(sandbox.listLiveContents()).toEqual(before);
    sandbox.setClock(1);
    expect(sandbox.listLiveContents()).toEqual(['Node 22 builds the site.', 'Rule number 1.', 'Z 0.', 'Z 1.', 'Z 2.']);
  });

  test('a verify of a learning pending activation adds its session and keeps the delay', async () => {
    const sandbox = createIntegrationSandbox();
    await sandbox.integrateDrafts(createInferredDraft(1));
    sandbox.setClock(0.5);
    expect(
      await sandbox.integrateDrafts(
        createTargetedDraft('verify', sandbox.getStore().listHeads()[0], { evidence: createInferredQuotes('s2') }),
      ),
    ).toEqual(['applied']);
    expect(sandbox.listLiveContents()).toEqual([]);
    sandbox.setClock(1);
    expect(await sandbox.json('list')).toMatchObject([{ sessions: 3, uses: 1 }]);
  });

  test('inferred learnings decay unless verified; user-stated ones do not', async () => {
    const sandbox = createIntegrationSandbox();
    const [, verified] = sandbox.seedLearnings('Fades.', 'Kept.', { content: 'Stated.', source: 'user-stated' });
    sandbox.setClock(150);
    await sandbox.integrateDrafts(createTargetedDraft('verify', verified));
    sandbox.setClock(200);
    expect(sandbox.listLiveContents()).toEqual(['Kept.', 'Stated.']);
  });
});

describe('caps', () => {
  test('proposals apply in priority order, the rest are deferred, and runs on one day share the quota', async () => {
    const sandbox = createIntegrationSandbox({ max_add_supersede_per_run: 2 });
    const decisions = await sandbox.integrateDrafts(
      createInferredDraft(1, { confidence: 7 }),
      createInferredDraft(2, { confidence: 10 }),
      createInferredDraft(3, { confidence: 9 }),
      createInferredDraft(4, { project: 'blog' }),
    );
    expect(decisions).toEqual(['cap_exceeded', 'applied', 'applied', 'applied']);
    expect(sandbox.getStore().transactions.find(({ op }) => op === 'decide').decision.fate).toBe('deferred');
    expect(await sandbox.integrateDrafts(createInferredDraft(5))).toEqual(['cap_exceeded']);
    sandbox.setClock(1);
    expect(await sandbox.integrateDrafts(createInferredDraft(5))).toEqual(['applied']);
  });

  test.each([
    [1, 0],
    [10, 2],
    [40, 3],
  ])('a store of %i learnings has at most %i evictions per day', async (learningCount, maxEvictions) => {
    const sandbox = createIntegrationSandbox();
    const learnings = sandbox.seedLearnings(...generateItems(learningCount, (index) => `Fact ${index}.`));
    const decisions = await sandbox.integrateDrafts(
      ...learnings.slice(0, 5).map((learning) => createTargetedDraft('deprecate', learning)),
    );
    expect(decisions.filter((decision) => decision === 'applied')).toHaveLength(maxEvictions);
  });

  test('a merge that discards its source texts counts as evictions', async () => {
    const sandbox = createIntegrationSandbox();
    const learnings = sandbox.seedLearnings('apples ripen', 'boats float', 'cats purr', 'drums echo', 'eggs hatch');
    const merge = {
      kind: 'merge',
      producer: 'consolidate',
      targets: learnings.map(toProposalTarget),
      lesson: createContent('nothing matters'),
      evidence: [],
    };
    expect(await sandbox.integrateDrafts(merge)).toEqual(['cap_exceeded']);
  });

  test('no cap or dwell delays the corrections that a model takes from a typed turn', async () => {
    const sandbox = createIntegrationSandbox({ max_add_supersede_per_run: 0, rolling_add_rate_max: 0 });
    const learnings = sandbox.seedLearnings(...generateItems(6, (index) => `Task ${index} needs npm.`));
    await sandbox.integrateDrafts(
      ...learnings.map((learning) =>
        createTargetedDraft('supersede', learning, {
          lesson: createContent(learning.content.replace('npm', 'pnpm')),
          evidence: [createQuote('s1')],
        }),
      ),
    );
    expect(sandbox.listLiveContents()).toEqual(generateItems(6, (index) => `Task ${index} needs pnpm.`));
  });

  test('a backlog that exceeds the add rate is deferred, and is one anomaly', async () => {
    const sandbox = createIntegrationSandbox({ rolling_add_rate_max: 2 });
    await sandbox.integrateDrafts(
      createInferredDraft(1),
      createInferredDraft(2),
      ...[1, 2, 3].map((index) => createInferredDraft(index, { project: 'blog' })),
    );
    for (const day of [1, 2, 3]) {
      sandbox.setClock(day);
      expect(await sandbox.integrateDrafts(createInferredDraft(3))).toEqual(['rolling_add_rate_exceeded']);
    }
    sandbox.setClock(14);
    expect(await sandbox.integrateDrafts(createInferredDraft(3))).toEqual(['applied']);
    expect(sandbox.listAnomalyReasons()).toEqual(['rolling_add_rate_exceeded']);
  });
});

describe('protection', () => {
  const statedFields = {
    content: 'Indent with tabs.',
    source: 'user-stated',
    evidence: [createQuote('old', { at: getTimeAfterDays(-5) })],
  };
  const spacesContent = createContent('Indent with spaces.');

  test.each([
    ['inferred evidence', createInferredQuotes('a', 'b', 'c'), 'stated_by_person'],
    [
      'an earlier user statement',
      [createQuote('older', { text: 'use spaces', at: getTimeAfterDays(-9) })],
      'stated_by_person',
    ],
    ['a later unrelated user statement', [createQuote('newer')], 'stated_by_person'],
    ['a later user statement', [createQuote('newer', { text: 'no, use spaces' })], 'applied'],
  ])('a user-stated learning against %s', async (_, evidence, expected) => {
    const sandbox = createIntegrationSandbox();
    const [target] = sandbox.seedLearnings(statedFields);
    expect(
      await sandbox.integrateDrafts(createTargetedDraft('supersede', target, { lesson: spacesContent, evidence })),
    ).toEqual([expected]);
  });

  test.each([
    ['Build with Node 22 and run scripts/pack.sh with --strict.', 'applied'],
    ['Build with Node 18 and run the script.', 'compaction_guard_failed'],
  ])('the compaction guard on %j', async (content, expected) => {
    const sandbox = createIntegrationSandbox();
    const [target] = sandbox.seedLearnings('Build with Node 18 and run scripts/pack.sh with --strict.');
    expect(
      await sandbox.integrateDrafts(createTargetedDraft('supersede', target, { lesson: createContent(content) })),
    ).toEqual([expected]);
  });

  test('a learning that was edited after the proposal is not changed', async () => {
    const sandbox = createIntegrationSandbox();
    const [target] = sandbox.seedLearnings('Old words.');
    await sandbox.json('edit', target.id, 'New words.');
    expect(await sandbox.integrateDrafts(createTargetedDraft('verify', target))).toEqual(['target_changed']);
  });

  test('_global requires three sessions in two projects; otherwise the source project is used', async () => {
    const sandbox = createIntegrationSandbox();
    const createProjectQuotes = (...projects) =>
      projects.map((project, index) => createQuote(`${project}${index}`, { project }));
    await sandbox.integrateDrafts(
      createRuleDraft(1, { project: '_global', evidence: createProjectQuotes('shop', 'shop', 'blog') }),
      createRuleDraft(2, { project: '_global', evidence: createProjectQuotes('blog', 'blog', 'blog') }),
    );
    const heads = sandbox.getStore().listHeads();
    expect(Object.fromEntries(heads.map(({ content, project }) => [content, project]))).toEqual({
      'Rule number 1.': '_global',
      'Rule number 2.': 'blog',
    });
    sandbox.setClock(2);
    const globalLearning = heads.find(({ project }) => project === '_global');
    expect(
      await sandbox.integrateDrafts(createTargetedDraft('deprecate', globalLearning, { project: '_global' })),
    ).toEqual(['global_manual_only']);
  });
});

describe('anomalies', () => {
  const seedTaggedLearnings = (sandbox) =>
    sandbox.seedLearnings(
      ...generateItems(20, (index) => ({ content: `Fact ${index}.`, tags: [index < 5 ? 'db' : `t${index}`] })),
    );

  test('two evictions on one tag are applied; three are withheld', async () => {
    const sandbox = createIntegrationSandbox();
    const evictions = seedTaggedLearnings(sandbox).map((learning) => createTargetedDraft('deprecate', learning));
    expect(await sandbox.integrateDrafts(...evictions.slice(0, 2))).toEqual(['applied', 'applied']);
    sandbox.setClock(2);
    expect(await sandbox.integrateDrafts(...evictions.slice(2, 5))).toEqual(generateItems(3, () => 'batch_anomaly'));
    await sandbox.runStep('integrate');
    expect(sandbox.listAnomalyReasons()).toEqual(['batch_eviction_concentration']);
  });

  test('eight inferred learnings from one session alone are an anomaly', async () => {
    const sandbox = createIntegrationSandbox({ add_min_sessions: 1 });
    await sandbox.integrateDrafts(
      ...generateItems(8, (index) => createRuleDraft(index, { evidence: createInferredQuotes('one') })),
    );
    expect(sandbox.listAnomalyReasons()).toEqual(['session_citation_concentration']);
  });
});
