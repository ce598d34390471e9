import type { ToolResultEvent } from '../../domain/event.ts';
import { buildAlternation } from '../../text/alternation.ts';
import { asFields, asList, asText, type JsonFields } from '../transcripts/fields.ts';

const USER_REFUSAL = /^The user doesn't want to (?:proceed|take this action)/;
const CANCELLATION = /^(?:<tool_use_error>)?(?:Cancelled: parallel tool call|Sibling tool call errored)/;
const DENIAL_PATTERNS = [
  /\[Request interrupted|Interrupted by user|User rejected|Tool (?:use|call) (?:was )?(?:rejected|interrupted)/,
  /Hook \w+:\S+ denied|PreToolUse:\S+ (?:hook|\[)|\w+ operation blocked by hook|Blocked by hook/,
  /Permission (?:to use|for this)|Claude requested permissions|This (?:Bash )?command (?:requires|contains)/,
  /.{0,200} was blocked\. For security/,
];
const DENIAL = new RegExp(`^${buildAlternation(DENIAL_PATTERNS)}`);
const FEEDBACK_MARKER = /the user said:\s*/;
// The client adds notes after the user's text, or instead of it.
const CLIENT_NOTE = /(?:^|\n\n)(?:Note: The user's next message|The user wants to clarify|IMPORTANT: You \*may\*)/;

export function classifyToolResult(record: JsonFields, block: JsonFields, output: string): ToolResultEvent['outcome'] {
  if (block.is_error !== true) return 'ok';
  if (CANCELLATION.test(output)) return 'cancelled';
  return record.toolDenialKind !== undefined || USER_REFUSAL.test(output) || DENIAL.test(output) ? 'refused' : 'failed';
}

/** Returns what the user typed when refusing a call. A command can print the same marker, so only a refusal is searched. */
export function extractUserFeedback(record: JsonFields, output: string): string {
  if (typeof record.userFeedback === 'string') return record.userFeedback;
  const marker = USER_REFUSAL.test(output) ? FEEDBACK_MARKER.exec(output) : null;
  return marker ? (output.slice(marker.index + marker[0].length).split(CLIENT_NOTE)[0] ?? '') : '';
}

export interface QuestionAnswer {
  question: string;
  text: string;
  /** True if `text` consists of options that the agent offered. */
  isOption: boolean;
}

export function extractAnswers(record: JsonFields): QuestionAnswer[] {
  const { answers, questions, annotations } = asFields(record.toolUseResult);
  const labels = asList(questions)
    .flatMap((question) => asList(asFields(question).options))
    .map((option) => asText(asFields(option).label))
    .sort((left, right) => right.length - left.length);
  return Object.entries(asFields(answers)).flatMap(([question, answer]) => {
    const text = Array.isArray(answer) ? answer.map(asText).join(', ') : asText(answer);
    const textWithoutLabels = labels.reduce((rest, label) => rest.replace(label, ''), text);
    const notes = asText(asFields(asFields(annotations)[question]).notes);
    const questionAnswer = { question, text, isOption: labels.length === 0 || /^[, ]*$/.test(textWithoutLabels) };
    return notes === '' || notes === text
      ? [questionAnswer]
      : [questionAnswer, { question, text: notes, isOption: false }];
  });
}
