// Usage: npx tsx eval/replay-lessons.ts CORPUS [--labels FILE] [--real] [--nightly-only]
// Replays each labeled history in time order, and reports whether a lesson had reached the session in which the user
// stated it again. CORPUS, --labels and --real (which is billed) are as in score-lessons.ts.
// --nightly-only turns off learning between nights, and gives stated rules a dwell of 24 hours.
import { parseArgs } from 'node:util';
import { CORPUS_OPTIONS, printCorpusScores } from './lessons/corpus.ts';
import { selectApiVariables } from './lessons/trial.ts';
import { scoreReplay } from './replay/score.ts';

const args = parseArgs({ options: { ...CORPUS_OPTIONS, 'nightly-only': { type: 'boolean' } }, allowPositionals: true });
await printCorpusScores(args, (trial) =>
  scoreReplay(trial, {
    apiEnv: args.values.real ? selectApiVariables(process.env) : null,
    isNightlyOnly: args.values['nightly-only'] ?? false,
  }),
);
