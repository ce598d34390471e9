import type { CallActivity } from '../../../domain/activity.ts';
import { escapeRegex } from '../../../triggers/matcher.ts';
import { countCallSessions } from '../trigger.ts';
import { createCallQuote, createPitfall, type Finding, listGroups } from './finding.ts';

interface UnknownName {
  call: CallActivity;
  form: string;
  /** The client's message, rebuilt from a validated name. */
  error: string;
  advice: string;
}

const MIN_SESSIONS = 2;
const IDENTIFIER = /^[\w:.-]{1,80}$/;
const ERROR_TAGS = /^<tool_use_error>(?:Error: )?|<\/tool_use_error>$/g;
const UNKNOWN_AGENT_TYPE = /^Agent type '([\w:-]{1,40})' not found/;
const UNEXPECTED_PARAMETER = /^An unexpected parameter `([\w-]{1,30})` was provided/gm;

/** The tools, skills, subagent types and parameters that the client rejected as unknown in several sessions. */
export function findUnknownNames(calls: readonly CallActivity[]): Finding[] {
  return listGroups(calls.flatMap(parseUnknownNames), ({ form }) => form).flatMap((group) => {
    const [{ call: firstCall, form, error, advice }] = group;
    const failedCalls = group.map(({ call }) => call);
    if (countCallSessions(failedCalls) < MIN_SESSIONS) return [];
    const description = { form, error, advice, worked: null };
    return {
      project: firstCall.project,
      calls: failedCalls,
      evidence: failedCalls.map((call) => createCallQuote(call, description)),
      description,
      lesson: createPitfall(advice, { kind: 'regex', value: `${escapeRegex(error)}(?:[^\\w:-]|$)` }),
    };
  });
}

// Each advice is conditional, so that it remains true after the user installs what was missing.
function parseUnknownNames(call: CallActivity): UnknownName[] {
  const { tool, input } = call;
  if (call.outcome !== 'failed' || tool === 'Bash' || !IDENTIFIER.test(tool)) return [];
  const message = (call.error ?? '').replace(ERROR_TAGS, '');
  const describeMissing = (kind: string, name: string, error: string): UnknownName[] => {
    const advice = `The ${kind} \`${name}\` did not exist in earlier sessions. Use it only if this session lists it.`;
    return message.startsWith(error) ? [{ call, form: `${kind} ${name}`, error, advice }] : [];
  };
  const agentType = /^(?:Agent|Task)$/.test(tool) && UNKNOWN_AGENT_TYPE.exec(message)?.[1];
  if (agentType) return describeMissing('subagent type', agentType, `Agent type '${agentType}' not found`);
  if (message.startsWith(`InputValidationError: ${tool} failed`)) {
    return Array.from(message.matchAll(UNEXPECTED_PARAMETER), ([error, name]) => ({
      call,
      form: `${tool} parameter ${name}`,
      error,
      advice: `The \`${tool}\` tool has rejected the parameter \`${name}\`. Pass only the parameters in its schema.`,
    }));
  }
  return tool === 'Skill' && IDENTIFIER.test(input)
    ? describeMissing('skill', input, `Unknown skill: ${input}`)
    : describeMissing('tool', tool, `No such tool available: ${tool}`);
}
