// Usage: npx tsx eval/score-lessons.ts CORPUS [--labels FILE] [--real]
// CORPUS contains lessons.json, and claude/<name>/projects or the transcripts.tar.xz that extracts to it.
// By default a fake model on loopback responds, and only the requests are scored. --real is billed: it uses
// ANTHROPIC_API_KEY (and ANTHROPIC_BASE_URL), and reports which labeled lessons became learnings.
import { parseArgs } from 'node:util';
import { CORPUS_OPTIONS, printCorpusScores } from './lessons/corpus.ts';
import { scoreLearnedLessons } from './lessons/learned.ts';
import { scoreSentEvidence } from './lessons/sent.ts';

const args = parseArgs({ options: CORPUS_OPTIONS, allowPositionals: true });
await printCorpusScores(args, (trial) =>
  args.values.real ? scoreLearnedLessons(trial, process.env) : scoreSentEvidence(trial),
);
