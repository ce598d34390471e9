import { expect, it } from 'vitest';
import { createReplayGate } from '../../lib/triggers/replay.ts';
import { createSession } from '../analyze/local/calls.ts';
import { createDraft, createContent } from '../support/builders.ts';

const createPrefixMatcher = (value) => ({ kind: 'command_prefix', value });
const repeatStep = (count, step) => Array(count).fill(step);
const ACTIVITY = createSession(1, [
  ...repeatStep(12, 'git commit -m x'),
  ...repeatStep(40, 'git status'),
  ...repeatStep(5, { tool: 'Edit', input: '/shop/migrations/1.sql' }),
  ...repeatStep(43, 'make'),
]);

function replayDraft(activity, matchers, fields = {}) {
  const draft = createDraft({ lesson: createContent('A rule.', matchers), ...fields });
  return createReplayGate(activity, [draft])(draft)?.reason ?? 'passes';
}

it('accepts the trigger of a stated rule that matches some successful calls', () => {
  expect(replayDraft(ACTIVITY, { trigger: createPrefixMatcher('git commit') })).toBe('passes');
  expect(replayDraft(ACTIVITY, { trigger: { kind: 'path_glob', value: 'migrations/*.sql' } })).toBe('passes');
  expect(replayDraft(ACTIVITY, {})).toBe('passes');
});

it('rejects a trigger that fires on much of all work, whatever its mistake claims', () => {
  expect(replayDraft(ACTIVITY, { trigger: createPrefixMatcher('git') })).toBe('trigger_too_broad');
  expect(replayDraft(ACTIVITY, { trigger: createPrefixMatcher('git'), mistake: createPrefixMatcher('git') })).toBe(
    'trigger_too_broad',
  );
});

it('rejects a trigger that fires on most prompts', () => {
  const prompts = repeatStep(30, { kind: 'prompt', project: 'shop', text: 'Fix the cart' });
  expect(replayDraft(prompts, { trigger: { kind: 'phrase_set', value: ['fix'] } })).toBe('trigger_too_broad');
});

it("replays the draft's project, or all projects for a global draft", () => {
  expect(replayDraft(ACTIVITY, { trigger: createPrefixMatcher('git') }, { project: 'blog' })).toBe('passes');
  expect(replayDraft(ACTIVITY, { trigger: createPrefixMatcher('git') }, { project: '_global' })).toBe(
    'trigger_too_broad',
  );
});

it('with little history, rejects only what would match anything', () => {
  expect(
    replayDraft(createSession(1, repeatStep(4, 'git commit -m x')), { trigger: createPrefixMatcher('git commit') }),
  ).toBe('passes');
  expect(replayDraft([], { trigger: { kind: 'regex', value: '\\w+' } })).toBe('trigger_invalid');
});

it('requires most matches of a local trigger to be failures', () => {
  const failures = createSession(2, repeatStep(3, ['git push', 'rejected']));
  const local = { producer: 'local' };
  expect(replayDraft([...ACTIVITY, ...failures], { trigger: createPrefixMatcher('git push') }, local)).toBe('passes');
  expect(replayDraft([...ACTIVITY, ...failures], { trigger: createPrefixMatcher('git commit') }, local)).toBe(
    'trigger_imprecise',
  );
});
