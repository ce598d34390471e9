import { asFields, asText, type JsonFields } from '../transcripts/fields.ts';
import { extractElements, isAgentMessage } from '../transcripts/message-tags.ts';

/** `unknown` is an unrecognized `origin.kind`: the text is not trusted, and the canary detects the drift. */
export type Author = 'user' | 'program' | 'client' | 'unknown';

// Users' messages can start with `<` too, so only known tags match.
const CLIENT_TAG = /^<(?:local-command-\w+|bash-(?:input|stdout|stderr)|scheduled-task|tick)\b/;
const CLIENT_NOTICE =
  /^(?:\[Request interrupted by user|This session is being continued from a previous conversation|Caveat: The messages below were generated|Implement the following plan:|Base directory for this skill:|Unknown (?:skill|slash command):|Operation stopped by hook|Stop hook feedback:|Tool loaded\.$|\{\s*"task_id")/;
const COMMAND_TAG = /^<command-(?:name|message|args)>/;
const SINGLE_CUSTOM_ELEMENT = /^<((?!command-)[a-z]+(?:-[a-z]+)+)[\s>][\s\S]*<\/\1>$/;
const KNOWN_SENDERS = new Set(['task-notification', 'peer', 'coordinator', 'channel']);
const USER_SOURCES = new Set(['typed', 'queued', 'suggestion_accepted']);
// Their arguments are settings, not a message to the agent.
const SETTING_COMMANDS = /^\/(?:model|effort|config|resume|rename|export|copy|theme|color|add-dir|mcp|plugins?|login)$/;
// Its argument is mined like a turn that begins with `remember:`.
const REMEMBER_COMMAND = '/dream-remember';

export function isHeadless(record: JsonFields): boolean {
  return asText(record.entrypoint).startsWith('sdk-');
}

/** Whether `record` may come from an editor built on the Agent SDK. Such an editor and a script write equal records. */
export function mayBeSdkEditor(record: JsonFields): boolean {
  return record.entrypoint === 'sdk-ts' && record.isSidechain !== true && record.turnOrigin === undefined;
}

/** Returns the author of `text`, the content of a `user` record or of a queued prompt. */
export function identifyAuthor(record: JsonFields, text: string, isInteractive: boolean): Author {
  if (record.isSidechain === true) return 'program';
  if (record.isMeta === true || record.isCompactSummary === true || record.planContent !== undefined) return 'client';
  const sender = asText(asFields(record.origin).kind);
  // Claude Desktop marks all that it submits as human, including the events that it relays.
  if (record.promptSource === 'sdk' && (isClientGenerated(text) || SINGLE_CUSTOM_ELEMENT.test(text))) return 'client';
  // With this marker, a client tag in `text` was pasted by the user.
  if (sender === 'human') return 'user';
  if (sender !== '') return KNOWN_SENDERS.has(sender) ? 'client' : 'unknown';
  if (isClientGenerated(text) || record.promptSource === 'system') return 'client';
  if (record.turnOrigin === 'human' || USER_SOURCES.has(asText(record.promptSource))) return 'user';
  return isInteractive && record.turnOrigin === undefined ? 'user' : 'program';
}

/** Whether the user sent the prompt or shell escape `text`. */
export function isSubmittedByUser(record: JsonFields, text: string): boolean {
  return text.startsWith('<bash-input>') || identifyAuthor(record, text, true) === 'user';
}

export function isClientGenerated(text: string): boolean {
  return isAgentMessage(text) || CLIENT_TAG.test(text) || CLIENT_NOTICE.test(text);
}

/** Returns null if `text` is not a slash command. */
export function parseSlashCommand(text: string): { name: string; args: string } | null {
  if (/^\/[a-z][\w:-]*$/.test(text)) return { name: text, args: '' };
  if (!COMMAND_TAG.test(text)) return null;
  const [name = ''] = extractElements(text, 'command-name').contents;
  const [args = ''] = extractElements(text, 'command-args').contents;
  if (name === REMEMBER_COMMAND && args.trim() !== '') return { name, args: `remember: ${args.trim()}` };
  return { name, args: SETTING_COMMANDS.test(name) ? '' : args };
}
