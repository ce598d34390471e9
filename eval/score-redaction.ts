// Scores redaction's false positives and false negatives: tsx eval/score-redaction.ts <corpus directory> [product directory]
// The product directory defaults to this checkout; pass another to compare versions.
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { execaNode } from 'execa';
import glob from 'fast-glob';
import { DAY_MS } from '../lib/base/clock.ts';
import { countBy } from '../lib/base/collections.ts';
import { writeJsonl } from '../lib/base/jsonl.ts';
import { getPackagePath } from '../lib/base/package-root.ts';
import { readCorpusTexts } from './corpus-texts.ts';
import { createSeededRandom } from './random.ts';
import { containsFragment, generateSecret, SECRET_SHAPES, type SecretShape } from './secret-shapes.ts';

const SAMPLES_PER_SHAPE = 5;
const SESSIONS_PER_SAMPLE = 3;
const STORED_FILE_GLOBS = {
  evidence: 'evidence/queue.jsonl',
  activity: 'evidence/activity/*',
  'learnings and triggers': 'store/*',
  'any file': '**',
};

const [corpusDirectory, productDirectory = getPackagePath('.')] = process.argv.slice(2);
if (!corpusDirectory) throw new Error('Usage: tsx eval/score-redaction.ts <corpus directory> [product directory]');
const corpus = readCorpusTexts(resolve(corpusDirectory));
const random = createSeededRandom(1);

await printMarkerCounts();
await printLeakedSecrets();

async function printMarkerCounts(): Promise<void> {
  const modulePath = resolve(productDirectory, 'lib/text/redact.ts');
  const { redactText } = (await import(modulePath)) as typeof import('../lib/text/redact.ts');
  for (const source of ['turns', 'commands', 'errors'] as const) {
    const markers = corpus[source].flatMap((text) => redactText(text).match(/(?<=\[REDACTED:)\w+/g) ?? []);
    const markerCounts = countBy(markers, (kind) => kind);
    console.log(`Markers in ${corpus[source].length} ${source}:`, markerCounts);
  }
}

async function printLeakedSecrets(): Promise<void> {
  const userHome = mkdtempSync(join(tmpdir(), 'dream-redaction-'));
  try {
    const samples = SECRET_SHAPES.flatMap((shape) =>
      Array.from({ length: SAMPLES_PER_SHAPE }, () => ({ shape, secret: generateSecret(random, shape.length) })),
    );
    for (const [index, { shape, secret }] of samples.entries()) writeSessions(userHome, index, shape, secret);
    const dreamHome = join(userHome, 'dream');
    const options = { env: { HOME: userHome, DREAM_HOME: dreamHome, PATH: process.env.PATH }, extendEnv: false };
    for (const command of [
      'config set optimistic_integration.enabled active',
      'step mine',
      'step analyze',
      'step integrate',
    ]) {
      await execaNode(resolve(productDirectory, 'bin/dream'), command.split(' '), { ...options, nodeOptions: [] });
    }
    for (const [location, pattern] of Object.entries(STORED_FILE_GLOBS)) {
      const paths = glob.sync(pattern, { cwd: dreamHome, absolute: true });
      const text = paths.map((path) => readFileSync(path, 'utf8')).join('');
      const leaks = samples.filter(({ secret }) => containsFragment(text, secret));
      console.log(`Secrets in ${location} (${text.length} characters): ${leaks.length} of ${samples.length}`);
      if (pattern === '**') console.log(countBy(leaks, ({ shape }) => shape.name));
    }
  } finally {
    rmSync(userHome, { recursive: true });
  }
}

/** Writes sessions of one project with `secret` in a turn, a command, an error, and the fix of a repeated mistake. */
function writeSessions(userHome: string, sampleIndex: number, shape: SecretShape, secret: string): void {
  const text = shape.render(secret);
  const command = `report-${sampleIndex} --all`;
  for (let sessionIndex = 0; sessionIndex < SESSIONS_PER_SAMPLE; sessionIndex++) {
    const sessionId = `session-${sampleIndex}-${sessionIndex}`;
    const createCall = (name: string, input: string, error?: string): object[] => {
      const id = `${sessionId}-${name}`;
      const result = { type: 'tool_result', tool_use_id: id, content: error ?? '', is_error: error !== undefined };
      return [
        { role: 'assistant', content: [{ type: 'tool_use', id, name: 'Bash', input: { command: input } }] },
        { role: 'user', content: [result] },
      ];
    };
    const messages = [
      { role: 'user', content: insertLine(corpus.turns, text) },
      ...createCall('mistake', command, `Exit code 127\nbash: report-${sampleIndex}: command not found`),
      ...createCall('fix', `npx ${command} ${text}`),
      ...createCall('command', insertLine(corpus.commands, text)),
      ...createCall('error', shape.error ? text : 'make', insertLine(corpus.errors, shape.error?.(secret) ?? text)),
    ];
    const records = messages.map((message, index) => ({
      type: (message as { role: string }).role,
      message,
      uuid: `${sessionId}-${index}`,
      timestamp: new Date(Date.now() - (sessionIndex + 1) * DAY_MS + index * 1000).toISOString(),
      cwd: `/home/dev/project-${sampleIndex}`,
      sessionId,
    }));
    writeJsonl(join(userHome, '.claude/projects', `project-${sampleIndex}`, `${sessionId}.jsonl`), records);
  }
}

/** Returns a random element of `texts`, with `line` inserted at a random line boundary. */
function insertLine(texts: readonly string[], line: string): string {
  const lines = (texts[Math.floor(random() * texts.length)] ?? '').split('\n');
  return lines.toSpliced(Math.floor(random() * (lines.length + 1)), 0, line).join('\n');
}
