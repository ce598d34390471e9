import { isAgentMessage, type MessageParts, splitMessage } from '../transcripts/message-tags.ts';

const INJECTED_PROMPT =
  /^(?:<(?:environment_context|user_instructions|turn_aborted|user_shell_command|user_action|hook_prompt|heartbeat|skill)\b|# AGENTS\.md instructions|PLEASE IMPLEMENT THIS PLAN|Automation: )/;
// The editor and the desktop app put open files, browser state and review comments before this heading.
const REQUEST_HEADING = /^#+ My request(?: for \w+)?:/m;

/** Returns the user's part of `message`, or null if the client or an agent wrote all of it. */
export function extractUserRequest(message: string): MessageParts | null {
  // An agent's message can contain the heading too.
  if (isAgentMessage(message)) return null;
  const parts = splitMessage(message.split(REQUEST_HEADING).at(-1) ?? '');
  const isGenerated = INJECTED_PROMPT.test(parts.typed) || isAgentMessage(parts.typed);
  return isGenerated || parts.typed + parts.quoted === '' ? null : parts;
}
