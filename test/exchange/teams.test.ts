import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { AnalysisContext } from '../../lib/analyze/context.ts';
import { createExportRows, writeRows } from '../../lib/exchange/export/jsonl.ts';
import { importJsonl } from '../../lib/exchange/import-jsonl.ts';
import { importNotes } from '../../lib/exchange/import-notes.ts';
import { runDoctorChecks } from '../../lib/health/doctor.ts';
import { exportBlock } from '../../lib/operations/export-block.ts';
import { editLearning } from '../../lib/operations/manual-edits.ts';
import { submitSuggestion } from '../../lib/operations/remember.ts';
import { vetoLearning } from '../../lib/operations/undo-commands.ts';
import { executeStep as executeMineStep } from '../../lib/pipeline/steps/mine.ts';
import { registerProject } from '../../lib/projects/registry.ts';
import { readProposals } from '../../lib/proposals/storage.ts';
import { composeDigest } from '../../lib/reports/digest-file.ts';
import { parseExportedEntries } from '../../lib/text/export-block.ts';
import { createContent, createDraft, createQuote, seedLearnings } from '../support/builders.ts';
import { createRepository } from '../support/git.ts';
import { createTempDirectory, writeFile } from '../support/sandbox.ts';
import { createClaudeSession } from '../support/transcripts.ts';
import { createMachine } from '../sync/machines.ts';

const RULE = 'Use pnpm, not npm, for every install, because the lock file is shared with the deploy scripts.';
const PITFALL = '`gh pr diff --stat` has failed with "unknown flag: --stat". What worked: `gh pr diff 12 --name-only`';

/** Two people who work in one checkout. `teammate` has exported `contents`. */
function createTeam(contents = [RULE]) {
  const repository = createRepository(join(createTempDirectory(), 'shop'));
  const path = join(repository.path, 'AGENTS.md');
  const [user, teammate] = [createMachine(), createMachine()].map((machine) => {
    registerProject(machine.home, repository.path);
    const exportLearnings = (newContents = []) => {
      const learnings = seedLearnings(machine.context(), newContents);
      exportBlock(machine.context(), path, {});
      return learnings;
    };
    const readRemarks = () => runDoctorChecks(machine.context()).find(({ name }) => name === 'exports').remarks;
    return { ...machine, exportLearnings, readRemarks };
  });
  const teamLearnings = teammate.exportLearnings(contents);
  return { repository, path, user, teammate, teamLearnings, readText: () => readFileSync(path, 'utf8') };
}

const FORMATTERS = {
  'markers on a line of their own': (text) =>
    text
      .replaceAll(/(because|comes first\.) /g, '$1\n  ')
      .replaceAll(/(?<!Note:) <!-- by/g, '\n  <!-- by')
      .replaceAll(/^(?=## |```text|<!-- dreaming:end)/gm, '\n'),
  'a break at every space': (text) =>
    text.replaceAll(/^- .*/gm, (line) => `* ${line.slice(2).replaceAll(' ', '\n  ')}`),
  CRLF: (text) => text.replaceAll('\n', '\r\n'),
};

describe('the shared block', () => {
  test.each(Object.entries(FORMATTERS))('is unchanged by an export after a formatter gave it %s', (_, format) => {
    const contents = [RULE, 'Run:\nmake\nmake check'];
    const { path, user, teammate, readText } = createTeam(contents);
    const formattedText = format(readText());
    writeFile(path, formattedText);
    expect(parseExportedEntries(formattedText).map(({ text }) => text)).toEqual(contents);
    teammate.exportLearnings();
    expect(readText()).toBe(formattedText);
    expect(teammate.readRemarks()).toEqual([]);

    const [learning] = user.exportLearnings(['Squash, because history is read.']);
    writeFile(path, readText().replace('Squash, because ', 'Squash,\n  because '));
    vetoLearning(user.context(), learning.id);
    user.exportLearnings();
    expect(readText()).toBe(formattedText);
  });

  test('merges in git when two people who have entries each add one', () => {
    const { repository, user, teammate, readText } = createTeam();
    user.exportLearnings(['Squash before merging.']);
    repository.commitFile('AGENTS.md', readText());
    repository.git('branch', 'other');
    user.exportLearnings(['Tag each release.']);
    repository.commitFile('AGENTS.md', readText());
    repository.git('switch', 'other');
    teammate.exportLearnings(['Migrations are reversible.']);
    repository.commitFile('AGENTS.md', readText());
    repository.git('merge', 'main');
    expect(parseExportedEntries(readText())).toHaveLength(4);
  });

  test('with a merge conflict is refused and reported, but conflict markers in a learning are not', () => {
    const { path, user, readText } = createTeam([RULE, 'Search for:\n<<<<<<< HEAD']);
    user.exportLearnings(['Squash before merging.']);
    writeFile(path, readText().replace(/^- Squash.*\n/m, '<<<<<<< HEAD\n$&=======\n>>>>>>> other\n'));
    expect(() => user.exportLearnings()).toThrow('unresolved merge conflict');
    expect(user.readRemarks()).toEqual([`The block in ${path} has an unresolved merge conflict.`]);
  });

  test("gets no second copy of a teammate's text", () => {
    const { user, readText } = createTeam();
    const originalText = readText();
    user.exportLearnings([{ id: 'bbbbbbbbbbbb', content: RULE }]);
    expect(readText()).toBe(originalText);
  });

  test('is reported while it holds a vetoed or reworded learning', async () => {
    const { teammate, teamLearnings, user } = createTeam([RULE, 'Tag each release.']);
    const [vetoed, reworded] = teamLearnings;
    vetoLearning(teammate.context(), vetoed.id);
    editLearning(teammate.context(), reworded.id, { content: 'Sign each release.' });
    expect(teammate.readRemarks()).toEqual([
      expect.stringContaining(`${vetoed.id} (vetoed, reverted or forgotten), ${reworded.id} (reworded)`),
    ]);
    expect(await composeDigest(teammate.context(), '2027-01-04')).toMatch(/## Outdated exports\n\n- .*\(reworded\)/);
    expect(user.readRemarks()).toEqual([]);
    teammate.exportLearnings();
    expect(teammate.readRemarks()).toEqual([]);
  });
});

describe("a teammate's entry", () => {
  const proposeContent = (machine, content, producer) => {
    const analysis = new AnalysisContext(machine.stepContext());
    const evidence = [createQuote('s1', { text: content })];
    analysis.proposeDrafts([createDraft({ producer, lesson: createContent(content), evidence })]);
    return analysis.counts;
  };

  test.each([
    ['model', RULE],
    ['stated', RULE.replace('Use', 'Always use')],
    ['retyped', RULE],
    ['local', PITFALL.replace('12', '…')],
  ])('is not proposed again by the %s producer', (producer, content) => {
    const { user } = createTeam([RULE, PITFALL]);
    expect(proposeContent(user, content, producer)).toMatchObject({ proposals: 0, 'dropped.exported_by_teammate': 1 });
  });

  test('does not suppress its opposite', () => {
    const { user } = createTeam();
    expect(proposeContent(user, RULE.replace('pnpm, not npm', 'npm, not pnpm'), 'stated').proposals).toBe(1);
  });

  test("is learned if the user's agent does not load the block", async () => {
    const { repository, user } = createTeam();
    writeFile(join(repository.path, 'CLAUDE.md'), '# Shop\n');
    createClaudeSession({ cwd: repository.path }).user('Fix the build.').save(user);
    await executeMineStep(user.stepContext());
    expect(proposeContent(user, RULE, 'stated').proposals).toBe(1);
  });

  test('is not proposed by an agent', () => {
    const { user } = createTeam();
    submitSuggestion(user.context(), { project: 'shop', content: RULE, type: 'pattern', reason: '' });
    expect(readProposals(user.home)).toEqual([]);
  });

  test('is imported neither from the instruction file nor from a note', () => {
    const { user, readText } = createTeam();
    const directory = createTempDirectory();
    writeFile(join(directory, 'AGENTS.md'), `Deploy on Tuesdays.\n\n${readText()}`);
    writeFile(join(directory, 'copy.md'), RULE);
    const report = importNotes(user.context(), directory, { explicitProject: 'shop', defaultProject: 'shop' });
    expect(report.skipped).toMatchObject([{ reason: 'exported_by_teammate' }]);
    expect(user.listAll().map(({ content }) => content)).toEqual(['Deploy on Tuesdays.']);
  });

  test('does not keep a backup of the home that exported it from being restored', () => {
    const { user: newHome, teammate: oldHome } = createTeam();
    const backupPath = join(createTempDirectory(), 'backup.jsonl');
    writeRows(oldHome.context(), backupPath, createExportRows(oldHome.context(), { global: true }));
    expect(importJsonl(newHome.context(), backupPath).imported).toBe(1);
  });
});
