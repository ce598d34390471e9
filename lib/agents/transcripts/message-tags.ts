/** Removes each `<tag …>…</tag>` from `text`. An unclosed element extends to the end. */
export function extractElements(text: string, tag: string): { rest: string; contents: string[] } {
  if (!text.includes(`<${tag}`)) return { rest: text, contents: [] };
  const contents: string[] = [];
  const elementPattern = new RegExp(`<${tag}(?:\\s[^<>]{0,300})?>([\\s\\S]*?)(?:</${tag}(?:\\s[^<>]{0,300})?>|$)`, 'g');
  const rest = text.replace(elementPattern, (_, content: string) => {
    contents.push(content.trim());
    return '';
  });
  return { rest, contents };
}

// Context that a client, an editor or a Dreaming hook inserts into a user's message.
const INJECTED_TAGS = [
  'dreaming-notes',
  'system-reminder',
  'user-prompt-submit-hook',
  'ide_opened_file',
  'ide_selection',
  'ide_diagnostics',
  'in-app-browser-context',
];
const PASTED_TAG = 'pasted_content';
const ANY_TAG = new RegExp(`<(?:${[...INJECTED_TAGS, PASTED_TAG].join('|')})`);

const AGENT_MESSAGE =
  /^\s*(?:<(?:(?:task|agent|bash)-notification|(?:teammate|agent|cross-session)-message|ci-monitor-event|channel source|codex_delegation|subagent_notification)\b|Another Claude session sent a message)/;

/** Whether `prompt` was sent by another agent, a background task or a bot. */
export function isAgentMessage(prompt: string): boolean {
  return AGENT_MESSAGE.test(prompt);
}

export interface MessageParts {
  typed: string;
  quoted: string;
}

/** Splits `message` into text that the user may have typed and text that the client marks as pasted. */
export function splitMessage(message: string): MessageParts {
  if (!ANY_TAG.test(message)) return { typed: message.trim(), quoted: '' };
  const userText = INJECTED_TAGS.reduce((text, tag) => extractElements(text, tag).rest, message);
  const { rest, contents } = extractElements(userText, PASTED_TAG);
  return { typed: rest.trim(), quoted: contents.join('\n') };
}
