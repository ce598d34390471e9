import { asFields, asList, asText, type JsonFields } from '../transcripts/fields.ts';
import { isAgentMessage, type MessageParts, splitMessage } from '../transcripts/message-tags.ts';

const SLASH_COMMAND = /^\/[\w:.-]+(?:\s+|$)/;
// Built-in commands store a label and their arguments, as in `Review: the parser`.
const COMMAND_LABEL = /^[^:]{1,300}: /;
// Replaces a large paste, which is saved in a file.
const PASTE_REFERENCE = /<pasted_content\s[^<>]{0,5000}\/>/g;
const CLIENT_IDENTITY = /\bGitHub Copilot\b/;
const HEADLESS_NOTICE = /\bnon-interactive mode\b/;

/**
 * Whether `systemPrompt` belongs to a run with a user. No other record distinguishes `copilot -p`, or a program that
 * supplies its own system prompt. Later lines are ignored, because they include instruction files.
 */
export function isInteractiveSystemPrompt(systemPrompt: string): boolean {
  const [firstLine = ''] = systemPrompt.trimStart().split('\n', 1);
  return CLIENT_IDENTITY.test(firstLine) && !HEADLESS_NOTICE.test(firstLine);
}

/**
 * Returns the user's part of a displayed `content`, or null if it has none. `sentText` is what the model received for
 * it, or '' if unknown.
 */
export function extractUserRequest(content: string, sentText: string): MessageParts | null {
  const isSent = (text: string): boolean => sentText === '' || sentText.includes(text);
  const displayedText = content.trim().replace(SLASH_COMMAND, '');
  const request = [displayedText, displayedText.replace(COMMAND_LABEL, '')].find(isSent) ?? '';
  const parts = splitMessage(request.replace(PASTE_REFERENCE, ''));
  return isAgentMessage(parts.typed) || parts.typed + parts.quoted === '' ? null : parts;
}

/** Returns what the user typed in `response` to a question or a plan. Values that the agent offered are omitted. */
export function extractTypedAnswer(response: JsonFields): string {
  const fieldSchemas = asFields(asFields(response.requestedSchema).properties);
  const formValues = Object.entries(asFields(response.content)).flatMap(([name, value]) => {
    const offeredValues = listOfferedValues(asFields(fieldSchemas[name]));
    return [value].flat().filter((item) => !offeredValues.includes(item));
  });
  const answer = asList(response.choices).includes(response.answer) ? '' : response.answer;
  return [...formValues, answer, response.feedback].map(asText).filter(Boolean).join('\n');
}

function listOfferedValues(fieldSchema: JsonFields): unknown[] {
  const itemSchema = asFields(fieldSchema.items);
  const labeledOptions = [fieldSchema.oneOf, itemSchema.anyOf].flatMap(asList);
  return [
    fieldSchema.default,
    ...[fieldSchema.enum, itemSchema.enum].flatMap(asList),
    ...labeledOptions.map((option) => asFields(option).const),
  ];
}
