const RULE_KEYWORD = /\b(?:always|never|don't|do not|from now on)\b|, not \w/i;

/**
 * A script for `startModelServer` that answers map and reduce by rule. It shows how the pipeline behaves, never how well
 * a model does. A rule is { match, content } and optionally type, confidence, trigger, mistake, check, scope, and `kind` with
 * `target` (a pattern for the stored learning's text). `content` must share a word with the evidence, or the quote
 * does not count as user-authored. Without `rules`, a user turn that matches `RULE_KEYWORD` becomes a candidate verbatim.
 */
export function createFakeModel(rules?) {
  return ({ name, input }) => {
    if (name === 'map')
      return { answer: { candidates: input.evidence.flatMap((item) => extractCandidates(item, rules)) } };
    if (name !== 'reduce') return { status: 400, message: 'Expected request name map or reduce.' };
    const groups = [...Map.groupBy(input.new_candidates, ({ content }) => content)];
    const proposals = groups.map(([content, group]) => createProposedChange(content, group, input, rules));
    return { answer: { proposals, dismissed: [] } };
  };
}

function extractCandidates({ id, kind, text }, rules) {
  const defaultRules = kind === 'person' ? [{ match: RULE_KEYWORD, content: text.slice(0, 300) }] : [];
  return (rules ?? defaultRules)
    .filter(({ match }) => (typeof match === 'string' ? text.includes(match) : match.test(text)))
    .map(({ content, type = 'preference', confidence = 8 }) => ({ evidence: [id], content, type, confidence }));
}

function createProposedChange(content, group, input, rules = []) {
  const rule = rules.find((item) => item.content === content) ?? {};
  const stored = input.learnings.find((item) =>
    rule.target ? item.content.match(rule.target) : item.content === content,
  );
  const earlier = [...input.earlier_candidates, ...input.other_projects].filter((item) => item.content === content);
  return {
    candidates: [...group, ...earlier].map(({ id }) => id),
    justification: 'Matched a scripted rule.',
    kind: stored ? (rule.kind ?? 'verify') : 'add',
    target: stored?.id ?? null,
    content,
    type: group[0].type,
    category: null,
    trigger: rule.trigger ?? null,
    mistake: rule.mistake ?? null,
    check: rule.check ?? null,
    scope: rule.scope ?? 'project',
    confidence: rule.confidence ?? 8,
  };
}
