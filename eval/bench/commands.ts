import { join } from 'node:path';
import { formatUtcDay } from '../../lib/base/clock.ts';
import type { Environment } from '../../lib/base/environment.ts';
import { createHashId } from '../../lib/base/hash.ts';
import { writeFileAtomic } from '../../lib/base/write.ts';
import { createBatchId } from '../../lib/domain/batch.ts';
import { type Proposal, createProposal } from '../../lib/domain/proposal.ts';
import { applyProposal } from '../../lib/proposals/applier.ts';
import { runTransaction } from '../../lib/learnings/transact.ts';
import { saveProposals } from '../../lib/proposals/storage.ts';
import { createSeededRandom } from '../random.ts';
import { measureMedian, type Timing, withBenchmarkFixture } from './fixture.ts';

const ROUND_COUNT = 3;
const PROJECT_COUNT = 20;
const VOCABULARY_SIZE = 5000;

/** Times every command that uses the store, with `learningCount` model-produced learnings of two quotes each. */
export function benchmarkCommands(learningCount: number): Record<string, Timing> {
  return withBenchmarkFixture((fixture) => {
    const { learningIds, batchIds, pendingIds } = seedStore(fixture, learningCount);
    const notesDirectory = join(fixture.userHome, 'notes');
    writeFileAtomic(join(notesDirectory, 'note.md'), 'Deploy on Tuesdays.');
    fixture.timeProcess('git', 'init', '--bare', 'remote.git');
    const timeDream = (getArgs: (round: number) => (string | undefined)[]): Timing =>
      measureMedian(ROUND_COUNT, (round) => fixture.timeProcess('dream', ...getArgs(round).map(String)));
    const timeCommands = (...commands: string[]): Record<string, Timing> =>
      Object.fromEntries(commands.map((command) => [command, timeDream(() => command.split(' '))]));
    const timeLearningCommands = (offset: number, ...commands: string[]): Record<string, Timing> =>
      Object.fromEntries(
        commands.map((command) => [command, timeDream((round) => [command, learningIds[offset + round]])]),
      );
    return {
      'dream-daily, nothing new': measureMedian(ROUND_COUNT, () => fixture.timeProcess('dream-daily')),
      ...timeCommands(
        '--help',
        'config get',
        'status',
        'list',
        'list --json',
        'search deploy cache',
        'history',
        'review',
      ),
      ...timeCommands('proposals', 'digest', 'scorecard', 'doctor', 'resume', 'add Remember', 'import notes notes'),
      ...timeCommands('consolidate', 'close-backlog', 'schedule status', 'setup --yes --no-schedule'),
      ...timeCommands(
        'consolidate review',
        'export block AGENTS.md --project project-1',
        'export jsonl all.jsonl',
        'import jsonl all.jsonl',
      ),
      ...timeCommands('eval --offline', 'mcp', 'uninstall', 'sync --remote remote.git'),
      ...timeLearningCommands(0, 'show', 'why', 'verify', 'contradict', 'deprecate', 'restore'),
      edit: timeDream((round) => ['edit', learningIds[round], `Reworded ${round}.`]),
      ...timeLearningCommands(ROUND_COUNT, 'veto', 'forget'),
      revert: timeDream((round) => ['revert', batchIds.at(-1 - round)]),
      apply: timeDream((round) => ['apply', pendingIds[round]]),
      reject: timeDream((round) => ['reject', pendingIds[ROUND_COUNT + round]]),
    };
  });
}

function seedStore(
  { home, now: clock }: Pick<Environment, 'home' | 'now'>,
  learningCount: number,
): Record<'learningIds' | 'batchIds' | 'pendingIds', string[]> {
  const random = createSeededRandom(learningCount);
  const now = clock();
  // Squaring `random()` skews the distribution: a few words are frequent and most are rare.
  const generateWord = (): string =>
    ['deploy', 'cache'][Math.floor(random() * 200)] ??
    (Math.floor(random() ** 2 * VOCABULARY_SIZE) + 36 ** 4).toString(36);
  const generateSentence = (): string => `${Array.from({ length: 25 }, generateWord).join(' ')}.`;
  const generateProposal = (index: number): Proposal => {
    const project = `project-${index % PROJECT_COUNT}`;
    const evidence = [0, 1].map((turnIndex) => {
      const occurrence = {
        record: createHashId(index, turnIndex),
        session: createHashId(turnIndex, index),
        at: now.toISOString(),
      };
      return { ...occurrence, kind: 'human_turn' as const, project, own_words: true, text: generateSentence() };
    });
    const lesson = {
      type: 'pattern' as const,
      content: generateSentence(),
      category: null,
      trigger: null,
      mistake: null,
    };
    const provenance = {
      producer: 'model' as const,
      model: 'bench',
      prompt_hash: 'bench',
      justification: 'Generated.',
    };
    return createProposal(
      { kind: 'add', project, targets: [], lesson, confidence: 8, evidence, ...provenance },
      { run: 'bench', day: formatUtcDay(now), now },
    );
  };
  const transactions = runTransaction({ home, now: clock }, (writer) =>
    Array.from({ length: learningCount }, (_, index) =>
      applyProposal(writer, generateProposal(index), {
        actor: 'auto',
        batch: createBatchId(formatUtcDay(now), [String(Math.floor(index / 10))]),
      }),
    ),
  );
  const pendingProposals = saveProposals(
    home,
    Array.from({ length: 2 * ROUND_COUNT }, (_, index) => generateProposal(learningCount + index)),
  );
  return {
    learningIds: transactions.flatMap(({ body }) => body?.changes[0]?.id ?? []),
    batchIds: [...new Set(transactions.flatMap(({ batch }) => batch ?? []))],
    pendingIds: pendingProposals.map(({ id }) => id),
  };
}
