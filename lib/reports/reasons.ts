const REASON_DESCRIPTIONS = new Map(
  Object.entries({
    already_encoded: 'known already',
    batch_anomaly: 'one of a suspicious run of evictions',
    batch_eviction_concentration: 'a model tried to retire a suspicious share of learnings; none was retired',
    breaker_suspended: 'the circuit breaker is open',
    needs_context: 'a rule that refers to its conversation',
    contradicted_later: 'contradicted by a later statement',
    stated_cap_exceeded: "over the day's cap on stated rules",
    cap_exceeded: "over the night's cap",
    compaction_guard_failed: 'the new text drops facts',
    declined_before: 'held back before',
    eval_regression: 'the agent eval got worse',
    expired: 'undecided for too long',
    global_manual_only: 'only you change a _global learning',
    instruction_shaped: 'it reads like an injected instruction',
    invents_facts: 'the new text adds facts',
    loses_facts: 'the new text drops facts',
    low_composite_score: 'its score is too low',
    low_confidence: 'confidence too low',
    low_prevalence: 'seen in too few sessions',
    mode_off: 'integration is off',
    no_grounds: 'nothing shows that it is outdated',
    not_active: 'integration is not active',
    other_project: "it targets another project's learning",
    project_specific: "it gives one project's paths or commands to every project",
    recurrence_spike: 'mistakes rose after a batch',
    dismissed_by_model: 'dismissed by the model',
    refused_before: 'vetoed, rejected or retired before',
    retracted_turn: 'its turn was rewound, or was not written by you',
    rolling_add_rate_exceeded: 'too many new learnings in recent nights',
    session_citation_concentration: 'many new learnings rest on one session',
    stated_by_person: 'it would overrule what you stated',
    target_busy: 'its learning has a change that still dwells',
    target_changed: 'its learning was edited since',
    target_gone: 'its learning is gone',
    unsafe_fix: 'its fix is not known to be safe',
  }),
);

/** Returns the display text for `code`, a reason code or count key. An unlisted code gets spaces for its separators. */
export function describeReasonCode(code: string): string {
  return REASON_DESCRIPTIONS.get(code) ?? code.replaceAll(/[_.]/g, ' ');
}
