import { win32 } from 'node:path';
import type { Activity, CallActivity, PromptActivity } from '../../../domain/activity.ts';
import { toOccurrence } from '../../../domain/evidence.ts';
import { MAX_QUOTE_CHARS } from '../../../domain/limits.ts';
import { EDIT_TOOL, getCommands } from '../../../evidence/fixes.ts';
import { getCommandHead, isIncidental } from '../../../evidence/programs.ts';
import { computeOverlap } from '../../../text/similarity.ts';
import { tokenizeText } from '../../../text/tokenize.ts';
import { collapseWhitespace } from '../../../text/truncate.ts';
import { detectStatedRules, INTERJECTIONS, TASK_SCOPE, UNCERTAINTY } from '../../stated/detect.ts';
import { isSelfContained } from '../../stated/self-contained.ts';
import { countCallSessions } from '../trigger.ts';
import { type Finding, listGroups } from './finding.ts';

interface Refusal {
  call: CallActivity;
  prompt: PromptActivity;
  /** What was refused, such as `git push --force`. */
  subject: string;
  /** What the user typed, without leading interjections. */
  feedback: string;
}

const MIN_SESSIONS = 2;
const MIN_OVERLAP = 0.6;
const MAX_FEEDBACK_CHARS = MAX_QUOTE_CHARS / 3;
const USER_REFUSAL = /^(?:The user doesn't want to|User rejected)|rejected by (?:the )?user/;
const SUBJECT = /^[\w:. -]{1,60}$/;
const OPENING_STOP = /^(?:stop|wait)[,.!]+ /i;
const PROHIBITION_OR_PREFERENCE =
  /^(?:please,? )?(?:we |you )?(?:do not|don['’]?t|never|always|avoid|use|prefer) |\binstead\b|, not \S/i;
const SINGLE_OCCASION = /\b(?:now|here|again|already|anymore|first|retry|continue|go ahead|I(?:['’]ll| will))\b|#\d/i;
const CONDITION = /\b(?:before|without|unless)\b/i;

/** The calls that the user refused with similar feedback in several sessions. `sessions` are ordered by time. */
export function findRepeatedRefusals(sessions: readonly Activity[][]): Finding[] {
  return listGroups(sessions.flatMap(listRefusals), ({ subject }) => subject).flatMap((group) => {
    // Only the latest feedback counts, since it can reverse an earlier one.
    const sortedRefusals = group.toSorted((left, right) => Date.parse(left.call.at) - Date.parse(right.call.at));
    const { subject, feedback, prompt: latestPrompt } = sortedRefusals.at(-1) ?? group[0];
    const terms = new Set(tokenizeText(feedback));
    const refusals = sortedRefusals.filter(
      (refusal) => computeOverlap(terms, new Set(tokenizeText(refusal.feedback))) >= MIN_OVERLAP,
    );
    const calls = refusals.map(({ call }) => call);
    if (countCallSessions(calls) < MIN_SESSIONS) return [];
    if (!CONDITION.test(feedback) && isUsuallyAllowed(subject, calls, sessions)) return [];
    const content = `The user has refused \`${subject}\` in several sessions, saying: "${feedback}"`;
    const isStatedRule = refusals.some(({ prompt }) => detectStatedRules(prompt.text).length > 0);
    return {
      project: latestPrompt.project,
      calls,
      evidence: refusals.map(({ prompt }) => ({
        ...toOccurrence(prompt),
        project: prompt.project,
        kind: 'human_turn',
        own_words: true,
        text: prompt.text,
      })),
      description: { form: subject, error: 'You refused this call.', advice: feedback, worked: null },
      lesson: isStatedRule ? null : { type: 'preference', content, category: null, trigger: null, mistake: null },
    };
  });
}

/** Returns a predicate for rows in the order mined. It accepts calls, and the prompts that follow a refusal in their session. */
export function createFeedbackFilter(): (row: Activity) => boolean {
  const refusalSessions = new Set<string>();
  return (row) => {
    if (row.kind === 'prompt') return refusalSessions.has(row.session);
    if (row.outcome === 'refused') refusalSessions.add(row.session);
    return true;
  };
}

function listRefusals(session: readonly Activity[]): Refusal[] {
  return session.flatMap((prompt, index) => {
    const call = session[index - 1];
    if (prompt.kind !== 'prompt' || call?.kind !== 'call' || call.outcome !== 'refused') return [];
    if (!USER_REFUSAL.test(call.error ?? '') || prompt.text.length > MAX_FEEDBACK_CHARS) return [];
    const feedback = collapseWhitespace(prompt.text).replace(OPENING_STOP, '').replace(INTERJECTIONS, '');
    const subject = selectSubject(call, feedback);
    return subject && isGeneralFeedback(feedback) ? { call, prompt, subject, feedback } : [];
  });
}

function isGeneralFeedback(feedback: string): boolean {
  const isLimited = [TASK_SCOPE, UNCERTAINTY, SINGLE_OCCASION].some((pattern) => pattern.test(feedback));
  return !isLimited && PROHIBITION_OR_PREFERENCE.test(feedback) && isSelfContained(feedback);
}

/** Of several commands, the only one that `feedback` names. Undefined if that is ambiguous. */
function selectSubject(call: CallActivity, feedback: string): string | undefined {
  const words = new Set(feedback.split(/[^\w-]+/));
  const subjects = listSubjects(call, words);
  const candidates =
    subjects.length > 1 ? subjects.filter((subject) => words.has(subject.split(' ').at(-1) ?? '')) : subjects;
  return candidates.length === 1 ? candidates.find((subject) => SUBJECT.test(subject)) : undefined;
}

/** Each command's program and subcommand with its arguments in `namedWords`, or else the tool and its file name. */
function listSubjects(call: CallActivity, namedWords: ReadonlySet<string>): string[] {
  const { tool, input } = call;
  if (tool !== 'Bash') return [EDIT_TOOL.test(tool) ? `${tool} ${win32.basename(input)}` : tool];
  const subjects = getCommands(call)
    .filter(({ argv }) => !isIncidental(argv))
    .map(({ argv }) => [...new Set([...getCommandHead(argv), ...argv.filter((word) => namedWords.has(word))])]);
  return [...new Set(subjects.map((words) => words.join(' ')))];
}

/** Whether, since the first of `refusedCalls`, `subject` ran in at least as many sessions as it was refused in. */
function isUsuallyAllowed(subject: string, refusedCalls: CallActivity[], sessions: readonly Activity[][]): boolean {
  const firstRefusalTime = refusedCalls[0]?.at ?? '';
  const subjectWords = new Set(subject.split(' '));
  const isAllowed = (row: Activity): boolean =>
    row.kind === 'call' &&
    row.outcome !== 'refused' &&
    row.at > firstRefusalTime &&
    listSubjects(row, subjectWords).includes(subject);
  return sessions.filter((session) => session.some(isAllowed)).length >= countCallSessions(refusedCalls);
}
