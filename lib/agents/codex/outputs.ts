import type { ToolResultEvent } from '../../domain/event.ts';
import { asFields, asText, parseFields, extractTextBlocks } from '../transcripts/fields.ts';

export interface ToolOutput {
  outcome: ToolResultEvent['outcome'];
  text: string;
  /** Identifies the process or script that is still running. A later call reports its exit. */
  runningId: string | null;
}

const HEADER = /^(?:Command: |Chunk ID: |Wall time|Exit code: |Script )/;
const BODY_MARKER = '\nOutput:\n';
const EXIT_CODE = /^(?:Process exited with code|Exit code:) (-?\d+)$/m;
const RUNNING_STATUS = /^(?:Process running with (session)|Script running with (cell)) ID (\S+)$/m;
const REFUSAL_MESSAGE =
  /^(?:aborted\b|[\w ]{0,40}rejected by user)|^\w+ failed for [\s\S]{0,2000}?message: "Rejected\(/;
const BLOCKED_MESSAGE =
  /^(?:Script error:\s*)?(?:Error: )?(?:(?:Command|Tool call) blocked by |(?:patch|exec command|command) rejected\b|approval policy is )/;
// A script prints the result of a command as JSON, or prints single members of it.
const PRINTED_EXIT_CODE = /^\{.{0,200}?"exit_code":\s*(-?\d+)/gm;
const PRINTED_SESSION_ID = /^(?:\{.{0,200}?"session_id":\s*\d|session(?:[_ ]?id)?[=: ]+\d+$)/im;
const FAILURE_MESSAGE = /^(?:Script failed|[\w ]{0,40}\bfailed\b|unsupported call|execution error)/;

/**
 * Codex has no error flag: the exit code is in the text of `output`, in one of three formats. `partialOutput` is the
 * output of earlier polls.
 */
export function parseToolOutput(output: unknown, partialOutput: string): ToolOutput {
  const fullText = extractTextBlocks(asFields(output).content ?? output).join('\n');
  // Only the header is trusted, since a command can print anything.
  const markerIndex = HEADER.test(fullText) ? fullText.indexOf(BODY_MARKER) : -1;
  const header = markerIndex < 0 ? '' : fullText.slice(0, markerIndex);
  const body = markerIndex < 0 ? fullText : fullText.slice(markerIndex + BODY_MARKER.length).trimStart();
  const runningMatch = RUNNING_STATUS.exec(header);
  if (runningMatch)
    return {
      outcome: 'unknown',
      text: partialOutput + body,
      runningId: `${runningMatch[1] ?? runningMatch[2]} ${runningMatch[3]}`,
    };
  const exitCode = EXIT_CODE.exec(header)?.[1];
  if (exitCode !== undefined) return createExitOutput(Number(exitCode), partialOutput + body);

  if (BLOCKED_MESSAGE.test(body) && (header === '' || header.startsWith('Script failed')))
    return { outcome: 'refused', text: body, runningId: null };
  const json = body.startsWith('{') ? parseFields(body) : null;
  const jsonExitCode = json?.exit_code ?? asFields(json?.metadata).exit_code;
  if (typeof jsonExitCode === 'number') return createExitOutput(jsonExitCode, asText(json?.output));
  if (REFUSAL_MESSAGE.test(fullText)) return { outcome: 'refused', text: body, runningId: null };
  const text = partialOutput + unwrapDebugFormat(body);
  if (FAILURE_MESSAGE.test(fullText)) return { outcome: 'failed', text, runningId: null };
  if (header.startsWith('Script ')) return parseScriptOutput(header, text);
  return { outcome: 'unknown', text, runningId: null };
}

// The commands of a script can outlive it, and each has its own exit code.
function parseScriptOutput(header: string, text: string): ToolOutput {
  const exitCodes = Array.from(text.matchAll(PRINTED_EXIT_CODE), ([, exitCode]) => Number(exitCode));
  const failureCode = exitCodes.find((exitCode) => exitCode !== 0);
  if (failureCode !== undefined) return createExitOutput(failureCode, text);
  const hasExited = header.startsWith('Script completed') && !PRINTED_SESSION_ID.test(text);
  return { outcome: hasExited ? 'unknown' : 'unfinished', text, runningId: null };
}

export function createExitOutput(exitCode: number, text: string): ToolOutput {
  return exitCode === 0
    ? { outcome: 'ok', text, runningId: null }
    : { outcome: 'failed', text: `Exit code ${exitCode}\n${text}`, runningId: null };
}

// A command that the sandbox denied is reported in Rust's `Debug` format, with its output escaped twice.
function unwrapDebugFormat(text: string): string {
  const prefixMatch = /^\w+ failed for [\s\S]{0,4000}?aggregated_output: StreamOutput \{ text: \\"/.exec(text);
  if (!prefixMatch) return text;
  const [escapedOutput = ''] = text.slice(prefixMatch[0].length).split('\\", truncated_after_lines');
  return escapedOutput.replaceAll('\\\\n', '\n').replaceAll('\\\\t', '\t').replaceAll('\\\\\\"', '"');
}
