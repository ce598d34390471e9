import { readFileSync } from 'node:fs';
import glob from 'fast-glob';
import type { TranscriptEvent } from '../lib/domain/event.ts';
import { findTranscriptFormat } from '../lib/agents/registry.ts';
import { parseFields } from '../lib/agents/transcripts/fields.ts';

/** Distinct texts, not redacted. */
export interface CorpusTexts {
  turns: string[];
  commands: string[];
  errors: string[];
}

/** Reads the typed turns, the shell commands and the output of failed calls of every transcript under `directory`. */
export function readCorpusTexts(directory: string): CorpusTexts {
  const [turns, commands, errors] = [new Set<string>(), new Set<string>(), new Set<string>()];
  const collectText = (event: TranscriptEvent): void => {
    if (event.kind === 'human') turns.add(event.typed);
    if (event.kind !== 'result') return;
    if (event.call?.tool === 'Bash') commands.add(event.call.input);
    if (event.outcome === 'failed') errors.add(event.output());
  };
  for (const path of glob.sync('**/*.jsonl', { cwd: directory, absolute: true }).sort()) {
    const reader = findTranscriptFormat(path)?.createReader(
      { session: path, cwd: null, remote: null, isInteractive: true },
      collectText,
    );
    for (const line of readFileSync(path, 'utf8').split('\n')) {
      const record = parseFields(line);
      if (record) reader?.read(record);
    }
    reader?.flush();
  }
  return { turns: [...turns], commands: [...commands], errors: [...errors] };
}
