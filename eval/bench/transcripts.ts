import { rmSync } from 'node:fs';
import { getProjectsRoot } from '../../lib/agents/registry.ts';
import { editConfig } from '../../lib/config/edit.ts';
import { generateTranscripts, type TranscriptSetOptions } from './generate-transcripts.ts';
import { measureMedian, type Timing, withBenchmarkFixture } from './fixture.ts';

const PYTHON_PARSE_SCRIPT = `import json, pathlib, sys
for path in pathlib.Path(sys.argv[1]).rglob('*.jsonl'):
    for line in path.open('rb'):
        try: json.loads(line)
        except ValueError: pass`;

const COMMANDS = {
  'step mine, cold': ['step', 'mine'],
  scan: ['scan'],
  backtest: ['backtest'],
  'night --dry-run': ['night', '--dry-run'],
  'first night': ['night'],
};
type CommandName = keyof typeof COMMANDS;

interface TranscriptBenchmarkOptions {
  /** Defaults to every command that reads transcripts. */
  commands?: CommandName[];
  roundCount?: number;
}

/**
 * Times each command in an empty home, and Python parsing the same lines. `speedup` is Python's time divided by the
 * command's. `input` is a projects directory, or the options for generating one.
 */
export function benchmarkTranscripts(
  input: string | TranscriptSetOptions,
  { commands = Object.keys(COMMANDS) as CommandName[], roundCount = 3 }: TranscriptBenchmarkOptions = {},
): Record<string, Timing & { speedup?: number }> {
  return withBenchmarkFixture((fixture) => {
    const projectsRoot = typeof input === 'string' ? input : getProjectsRoot(fixture);
    if (typeof input !== 'string') generateTranscripts(projectsRoot, input);
    const timeDream = (args: string[]): Timing =>
      fixture.timeProcess('dream', ...args, '--projects-root', projectsRoot);
    const python = measureMedian(roundCount, () =>
      fixture.timeProcess('python3', '-c', PYTHON_PARSE_SCRIPT, projectsRoot),
    );
    const rows = commands.map((name) => {
      const timing = measureMedian(roundCount, () => {
        rmSync(fixture.home.root, { recursive: true, force: true });
        editConfig(fixture.home, { 'optimistic_integration.enabled': 'active' });
        return timeDream(COMMANDS[name]);
      });
      return [name, { ...timing, speedup: Number((python.ms / timing.ms).toFixed(2)) }] as const;
    });
    const hasNightRun = commands.at(-1) === 'first night';
    return {
      'Python parsing every line': python,
      ...Object.fromEntries(rows),
      ...(hasNightRun && { 'idle night': measureMedian(roundCount, () => timeDream(['night'])) }),
    };
  });
}
