import { appendFileSync, existsSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { listLastAudits } from '../../lib/audit/storage.ts';
import { isCheckEnforced } from '../../lib/domain/enforcement.ts';
import { openStore } from '../../lib/learnings/store.ts';
import { proposeEnforcement } from '../../lib/operations/enforce-rule.ts';
import { planErasure } from '../../lib/operations/plan-erasure.ts';
import { applyProposalAsUser } from '../../lib/operations/proposals.ts';
import { planAudit, runAudit } from '../../lib/pipeline/audit.ts';
import { eraseData } from '../../lib/pipeline/erase.ts';
import { runStep } from '../../lib/pipeline/step.ts';
import { renderAudit } from '../../lib/reports/audit.ts';
import { createRepository } from '../support/git.ts';
import { startModelServer } from '../support/model-server.ts';
import { createSandbox, getTimeAfterDays, readDirectoryFiles, writeFile } from '../support/sandbox.ts';
import { createClaudeSession } from '../support/transcripts.ts';

const createPrefix = (value) => ({ kind: 'command_prefix', value });
const createForbid = (value) => ({ kind: 'forbid', call: createPrefix(value) });
const TERMINAL = { columns: 80, color: false };
const VALIDATE_RULE = 'Run make validate before pushing.';
const VALIDATE_CHECK = {
  kind: 'require_before',
  call: createPrefix('git push'),
  required: createPrefix('make validate'),
};
/** The scripted checks of each rule. Any other passage is no rule. */
const CHECKS_BY_RULE = {
  'Write clear code.': [],
  'Never rebase.': [createForbid('git rebase')],
  'Never stash.': [createForbid('git stash')],
  [VALIDATE_RULE]: [VALIDATE_CHECK],
};
const INSTRUCTIONS = `This is a shop.\n\n${Object.keys(CHECKS_BY_RULE).join('\n\n')}\n`;

function answerPassages({ input }, checksByRule = CHECKS_BY_RULE) {
  const passages = input.passages.map(({ id, text }) => ({
    id,
    is_rule: text in checksByRule,
    checks: checksByRule[text] ?? [],
  }));
  return { answer: { passages } };
}

/** The rules were committed after session `old` and before sessions `s1` to `s3`. */
async function createFixture(config = {}) {
  const sandbox = createSandbox(config);
  const server = (await startModelServer(answerPassages)).connect(sandbox);
  const { path, git } = createRepository(join(sandbox.root, 'shop'));
  const instructionsPath = writeFile(join(path, 'CLAUDE.md'), INSTRUCTIONS);
  git('add', '.');
  git('commit', '-m', 'Add rules', '--date', getTimeAfterDays(-10));
  const startSession = (id, day) => createClaudeSession({ id, cwd: path, at: getTimeAfterDays(day) }).user('Fix it.');
  startSession('old', -20).bash('git push').bash('git rebase main').save(sandbox);
  startSession('s1', -5).bash('make validate && git push').bash('git stash').save(sandbox);
  startSession('s2', -4).bash('git push origin one').save(sandbox);
  startSession('s3', -3).bash('git commit -m "no git rebase here"').bash('git push origin two').save(sandbox);
  const audit = async () => runAudit(sandbox.context(), await planAudit(sandbox.context(), path));
  return { sandbox, server, path, instructionsPath, audit };
}

const findRule = ({ rules }, text) => rules.find((rule) => rule.text === text);

describe('the report', () => {
  test('ranks the rules over an unmined history, and counts no session from before a rule', async () => {
    const audit = await (await createFixture()).audit();
    expect(audit.rules).toMatchObject([
      {
        text: VALIDATE_RULE,
        status: 'broken',
        file: 'CLAUDE.md',
        line: 9,
        counts: { applied: 3, broken: 2, broken_sessions: 2 },
        before: { applied: 1, broken: 1 },
        examples: [{ session: 's3', call: 'git push origin two' }, { session: 's2' }],
      },
      { text: 'Never stash.', status: 'broken', counts: { broken: 1 } },
      { text: 'Never rebase.', status: 'followed', counts: { broken: 0 }, before: { broken: 1 } },
      { text: 'Write clear code.', status: 'uncheckable', counts: null },
    ]);
    expect(audit.other_passages).toBe(1);
  });

  test('a rule that the agent of a session does not load is not broken there', async () => {
    const fixture = await createFixture();
    writeFile(fixture.instructionsPath, 'This is a shop.');
    writeFile(join(fixture.path, 'AGENTS.md'), 'Never stash.');
    expect((await fixture.audit()).rules).toMatchObject([{ status: 'not_loaded', counts: null }]);
  });

  test('shows a repeated rule once, with both locations', async () => {
    const { audit, server, instructionsPath } = await createFixture();
    writeFile(instructionsPath, 'Never stash.\n\nStashing is forbidden.\n');
    const savedAt = new Date(getTimeAfterDays(-9));
    utimesSync(instructionsPath, savedAt, savedAt);
    const checks = CHECKS_BY_RULE['Never stash.'];
    server.script = (request) => answerPassages(request, { 'Never stash.': checks, 'Stashing is forbidden.': checks });
    const output = renderAudit(await audit(), TERMINAL, false);
    expect(output).toContain('Rules your agent breaks (1)');
    expect(output).toContain('CLAUDE.md:1, CLAUDE.md:3');
  });

  test("names a subdirectory's file, whose rules count only the calls made there", async () => {
    const { audit, sandbox, server, path } = await createFixture();
    writeFile(join(path, 'web', 'CLAUDE.md'), 'Never tag.');
    server.script = (request) => answerPassages(request, { 'Never tag.': [createForbid('git tag')] });
    createClaudeSession({ id: 's4', cwd: path })
      .user('Fix the page.')
      .bash('cd web && git tag inside')
      .user('Fix the server.')
      .bash('git tag outside')
      .save(sandbox);
    expect(renderAudit(await audit(), TERMINAL, false)).toContain('Not audited: the instruction files in web.');
    const nestedAudit = await runAudit(sandbox.context(), await planAudit(sandbox.context(), join(path, 'web')));
    expect(nestedAudit.unaudited_directories).toEqual([]);
    expect(findRule(nestedAudit, 'Never tag.')).toMatchObject({
      counts: { applied: 1, broken: 1 },
      examples: [{ call: 'git tag inside' }],
    });
  });

  test('an example omits the directory option of git', async () => {
    const { audit, sandbox, path } = await createFixture();
    createClaudeSession({ id: 's4', cwd: path, at: getTimeAfterDays(-1) })
      .user('Fix it.')
      .bash(`git -C ${path} stash -u`)
      .save(sandbox);
    expect(findRule(await audit(), 'Never stash.').examples[0].call).toBe('git stash -u');
  });

  test('an example shows an edited file relative to the project', async () => {
    const { audit, sandbox, server, path } = await createFixture();
    const check = { kind: 'forbid', call: { kind: 'path_glob', value: 'dist/*.js' } };
    server.script = (request) => answerPassages(request, { 'Never stash.': [check] });
    createClaudeSession({ id: 's4', cwd: path, at: getTimeAfterDays(-1) })
      .user('Fix it.')
      .edit(join(path, 'dist/app.js'))
      .save(sandbox);
    expect(findRule(await audit(), 'Never stash.').examples[0].call).toBe('dist/app.js');
  });

  test('fits the terminal, and shows control characters as text', async () => {
    const audit = await (await createFixture()).audit();
    audit.rules[0].text = `\u001b[2J ${'word '.repeat(80)}`;
    audit.rules[0].examples[0].session = '\u001b[2J';
    const output = renderAudit(audit, { columns: 60, color: false }, false);
    expect(output).toContain('broken in 2 of 3 calls · 2 sessions');
    expect(output).not.toContain('\u001b');
    expect(Math.max(...output.split('\n').map(({ length }) => length))).toBeLessThanOrEqual(60);
  });
});

describe('the model', () => {
  test('a second run is free, and an edit pays for the changed rule only', async () => {
    const { audit, server, instructionsPath } = await createFixture();
    expect((await audit()).cost_usd).toBeGreaterThan(0);
    expect((await audit()).cost_usd).toBe(0);
    writeFile(instructionsPath, INSTRUCTIONS.replace('clear', 'short'));
    await audit();
    expect(server.requests.slice(1)).toMatchObject([{ input: { passages: [{ text: 'Write short code.' }] } }]);
  });

  test('gets no secret and no argument of a command', async () => {
    const { audit, server, instructionsPath } = await createFixture();
    const token = `ghp_${'a1B2c3D4e5F6'.repeat(3)}`;
    appendFileSync(instructionsPath, `\nPush with ${token}.\n`);
    await audit();
    expect(JSON.stringify(server.requests[0].body)).not.toContain(token);
    expect(server.requests[0].input.commands.toSorted()).toEqual([
      'git commit',
      'git push',
      'git rebase',
      'git stash',
      'make validate',
    ]);
  });

  test('an invalid check is reported, and an omitted passage is asked for again', async () => {
    const { audit, server } = await createFixture();
    server.script = (request) => {
      const { passages } = answerPassages(request, { ...CHECKS_BY_RULE, 'Never stash.': ['git stash'] }).answer;
      return { answer: { passages: passages.with(-1, { ...passages.at(-1), id: 'unknown' }) } };
    };
    const first = await audit();
    expect(findRule(first, 'Never stash.').status).toBe('invalid_check');
    expect(findRule(first, VALIDATE_RULE).status).toBe('not_compiled');
    expect(renderAudit(first, TERMINAL, false)).toContain('audited 3 rules');
    server.script = answerPassages;
    expect(findRule(await audit(), VALIDATE_RULE).status).toBe('broken');
  });

  test('--recompile replaces a cached invalid check', async () => {
    const { audit, sandbox, server, path } = await createFixture();
    server.script = (request) => answerPassages(request, { 'Never stash.': ['git stash'] });
    expect(renderAudit(await audit(), TERMINAL, false)).toContain('dream audit --recompile');
    server.script = answerPassages;
    expect(findRule(await sandbox.json('audit', path, '--recompile', '--yes'), 'Never stash.').status).toBe('broken');
  });

  test('a truncated response is retried in halves', async () => {
    const { audit, server } = await createFixture();
    server.script = [{ text: '{', stop_reason: 'max_tokens' }, answerPassages];
    expect((await audit()).problems).toEqual([]);
    expect(server.requests.map(({ input }) => input.passages.length).toSorted((a, b) => a - b)).toEqual([2, 3, 5]);
  });

  test.each([
    [{ model_backend: 'none' }, 'needs one to turn your rules into checks'],
    [{ daily_cost_cap_usd: 0.001 }, 'daily cap'],
    [{ exclude_projects: ['shop'] }, 'exclude_projects'],
    [{ scopes: ['other'] }, 'scopes'],
  ])('under %j nothing is sent', async (config, expectedMessage) => {
    const { audit, server } = await createFixture(config);
    await expect(audit()).rejects.toThrow(expectedMessage);
    expect(server.requests).toEqual([]);
  });

  test('cached rules are audited with no model', async () => {
    const { audit, sandbox, instructionsPath } = await createFixture();
    await audit();
    sandbox.configure({ model_backend: 'none' });
    appendFileSync(instructionsPath, '\nUse tabs.\n');
    const result = await audit();
    expect(findRule(result, VALIDATE_RULE).status).toBe('broken');
    expect(result.problems).toEqual([expect.stringContaining('dream setup')]);
  });
});

describe('the cache', () => {
  const readHomeText = ({ home }) => JSON.stringify(readDirectoryFiles(home.root));

  test('a forgotten session leaves it, and does not return', async () => {
    const { audit, sandbox } = await createFixture();
    const result = await audit();
    expect(listLastAudits(sandbox.context())).toEqual([result]);
    await eraseData(sandbox.context(), await planErasure(sandbox.context(), { session: 's3' }));
    expect(listLastAudits(sandbox.context())).toEqual([]);
    expect(findRule(await audit(), VALIDATE_RULE).counts.broken).toBe(1);
    expect(readHomeText(sandbox)).not.toContain('origin two');
  });

  test("an excluded project's audit is hidden at once, and deleted by the next mining", async () => {
    const { audit, sandbox } = await createFixture();
    await audit();
    sandbox.configure({ exclude_projects: ['shop'] });
    expect(listLastAudits(sandbox.context())).toEqual([]);
    await runStep('mine', sandbox.stepContext());
    expect(readHomeText(sandbox)).not.toContain('make validate');
  });
});

describe('enforcement', () => {
  test('is a proposal that only the user applies', async () => {
    const { audit, sandbox } = await createFixture({ optimistic_integration: { enabled: 'active', dwell_hours: 0 } });
    const { id } = findRule(await audit(), VALIDATE_RULE);
    const context = sandbox.context();
    const proposal = proposeEnforcement(context, id);
    expect(proposeEnforcement(context, id).id).toBe(proposal.id);
    await runStep('integrate', sandbox.stepContext());
    expect(openStore(context).listHeads()).toEqual([]);
    applyProposalAsUser(context, proposal.id);
    const [learning] = openStore(context).listLive(context.config);
    expect(learning).toMatchObject({ content: VALIDATE_RULE, check: VALIDATE_CHECK, source: 'user-stated' });
    expect(isCheckEnforced(learning, context.config)).toBe(true);
    expect(() => proposeEnforcement(context, id)).toThrow('already');
  });

  test('needs a check', async () => {
    const { audit, sandbox } = await createFixture();
    const { id } = findRule(await audit(), 'Write clear code.');
    expect(() => proposeEnforcement(sandbox.context(), id)).toThrow('no check');
  });
});

test('the command sends nothing without --yes, and changes no file of the project', async () => {
  const { sandbox, server, path } = await createFixture();
  const filesBefore = readDirectoryFiles(path);
  const estimate = await sandbox.json('audit', path, '--dry-run');
  expect(estimate.estimated_usd).toBeGreaterThan(0);
  const unconfirmed = await sandbox.dream('audit', path);
  expect(unconfirmed.stdout).toContain('Compiling 5 passages into checks costs about $');
  expect(unconfirmed.exitCode).toBe(1);
  expect(server.requests).toEqual([]);
  expect(existsSync(sandbox.home.state)).toBe(false);
  expect((await sandbox.json('audit', path, '--yes')).rules).toHaveLength(4);
  expect(server.requests.map(({ input }) => JSON.stringify(input))).toEqual(estimate.requests);
  expect((await sandbox.dream('audit', path)).stdout).toContain('This run was free.');
  expect(readDirectoryFiles(path)).toEqual(filesBefore);
});
