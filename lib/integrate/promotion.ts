import type { Config } from '../domain/config.ts';
import type { Proposal } from '../domain/proposal.ts';
import { hasGlobalSupport } from '../domain/quote.ts';
import { GLOBAL_PROJECT } from '../domain/scope.ts';
import { findProjectTerms, findSourceProject } from '../evidence/project-terms.ts';

/**
 * A `_global` add stays global only if its evidence passes `hasGlobalSupport` and its text has no project-specific
 * terms. Otherwise it is scoped to its source project.
 */
export function resolveProposalScope(proposal: Proposal, config: Config): Proposal {
  const { kind, project, producer, lesson, evidence } = proposal;
  if (kind !== 'add' || project !== GLOBAL_PROJECT) return proposal;
  // The local producer generalizes its own text, whose template has terms that no quote contains.
  const terms = producer === 'local' ? [] : findProjectTerms(lesson?.content ?? '', evidence);
  if (terms.length === 0 && hasGlobalSupport(evidence, config)) return proposal;
  return { ...proposal, project: findSourceProject(evidence, terms) ?? project };
}
