import { isDeepStrictEqual } from 'node:util';
import type { Draft } from '../../domain/proposal.ts';
import { hasUserAuthoredQuote, type Quote } from '../../domain/quote.ts';
import { GLOBAL_PROJECT } from '../../domain/scope.ts';
import { findDestructiveCommands } from '../../evidence/episode-text.ts';
import { isEmptySignature, reportsRepositoryState } from '../../evidence/error-text.ts';
import { isGuardRefusal } from '../../evidence/guard-refusal.ts';
import { findProjectTerms, findSourceProject } from '../../evidence/project-terms.ts';
import { isSafeCorrection } from '../../evidence/safety.ts';
import { generalizeDescription } from '../local/global-scope.ts';
import { parseDescription } from '../local/learning-content.ts';

/** A learning or pending proposal whose text no user wrote. */
export interface GeneratedAdvice {
  producer: Draft['producer'];
  project: string;
  content: string;
  evidence: readonly Quote[];
}

export interface WithdrawalReason {
  /** The key of the step's count, and the reason of a discarded proposal. */
  code: string;
  /** The note of the transaction. It also identifies a withdrawal that a user reverted, so keep it stable. */
  note: string;
  appliesTo: (advice: GeneratedAdvice) => boolean;
  /** The project to move the learning to. Without one, the learning is retired. */
  findNewProject?: (advice: GeneratedAdvice) => string | undefined;
}

/** In priority order: the first reason that applies is used. */
export const WITHDRAWAL_REASONS: readonly WithdrawalReason[] = [
  { code: 'unsafe_fix', note: 'Its fix is not known to be safe.', appliesTo: hasUnsafeFix },
  {
    code: 'project_specific',
    note: "It gave one project's paths or commands to every project.",
    appliesTo: isProjectSpecific,
    // The local producer proposes its pitfalls again, each with the fix of its own project.
    findNewProject: ({ producer, content, evidence }) =>
      producer === 'local' ? undefined : findSourceProject(evidence, findProjectTerms(content, evidence)),
  },
  { code: 'no_advice', note: 'It says nothing that an agent can act on.', appliesTo: lacksAdvice },
  {
    code: 'transient_failure',
    note: 'Its failure depended on the state of the moment, not on the command.',
    appliesTo: ({ content }) => reportsRepositoryState(parseDescription(content)?.error ?? ''),
  },
];

const PATTERN_FIX = /^`([^`]+)` (?:often fails|worked in \d).* A form that worked: `([^`]+)`\.$/;
const SUCCESS_RATIO_ONLY = /^`[^`]+` worked in \d+ of \d+ episodes [^`]*$/;
const QUOTED_FAILURE = /^(?:\$ .*\n)?(.*?)[\n ]=> (.*)$/s;

function hasUnsafeFix({ content, evidence }: GeneratedAdvice): boolean {
  const description = parseDescription(content);
  const [, task, patternFix] = PATTERN_FIX.exec(content) ?? [];
  const fixed = description?.worked ?? patternFix;
  if (!fixed) {
    const commands = hasUserAuthoredQuote(evidence)
      ? []
      : evidence.flatMap(({ text }) => findDestructiveCommands(text));
    return !description && commands.some((command) => content.includes(command));
  }
  const failures = evidence.flatMap(({ text }) => {
    const [, failed, error = ''] = QUOTED_FAILURE.exec(text) ?? [];
    return failed ? { failed, error } : [];
  });
  // The path that replaces a file tool's path is no command.
  if (
    description &&
    [fixed, ...failures.map(({ failed }) => failed)].every((text) => /^\/[^;&|]*$/.test(text) && !text.includes(' -'))
  )
    return false;
  const summary = { failed: description?.form ?? task ?? '', error: description?.error ?? '' };
  return ![...failures, summary].some((failure) => isSafeCorrection({ ...failure, fixed }));
}

function isProjectSpecific({ project, content, evidence }: GeneratedAdvice): boolean {
  if (project !== GLOBAL_PROJECT || evidence.length === 0) return false;
  const description = parseDescription(content);
  if (!description) return findProjectTerms(content, evidence).length > 0;
  return !isDeepStrictEqual(generalizeDescription(description, evidence), description);
}

function lacksAdvice({ content }: GeneratedAdvice): boolean {
  const description = parseDescription(content);
  if (!description) return SUCCESS_RATIO_ONLY.test(content);
  const { error, advice } = description;
  return isGuardRefusal(error) || (advice === null && isEmptySignature(error));
}
