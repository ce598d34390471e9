/** A replacement for a problem's `fix`, which is written for the terminal. `link` leads to the view that it names. */
export interface PageFix {
  text: string;
  link?: { href: string; label: string };
}

const SETTINGS_LINK = { href: '#/settings', label: 'Settings' };
const RUNS_LINK = { href: '#/runs', label: 'Runs' };
const RESUME_FIX = {
  text: 'The next night resumes the unfinished work, and no data is lost. Run now starts it at once.',
};
const SCHEDULE_FIX = { text: 'Run now starts one. If nights are not starting, check `dream schedule status`.' };
const OUTDATED_FIX = { text: 'It changed meanwhile. The page shows its current state.' };
const REJECT_FIX = { text: 'Reject it, since it no longer fits the learning.' };

/** By problem code. A problem that only the terminal can resolve keeps its own `fix`. */
export const PAGE_FIXES = new Map<string, PageFix>(
  Object.entries({
    never_run: { text: 'Run now starts one.' },
    run_interrupted: RESUME_FIX,
    run_aborted: RESUME_FIX,
    success_aging: SCHEDULE_FIX,
    no_recent_success: SCHEDULE_FIX,
    analyze_failed: { text: 'Run now retries it.' },
    breaker_suspended: { text: 'Look at the recent changes and at the proposals that were held back, then resume.' },
    pending_backlog: {
      text: 'Decide them, or set Integration to active in Settings.',
      link: { href: '#/proposals', label: 'Proposals' },
    },
    spend_near_budget: { text: 'Raise the 30-day budget, or let analysis pause at the limit.', link: SETTINGS_LINK },
    budget_paused: { text: 'Wait, or raise the 30-day budget.', link: SETTINGS_LINK },
    daily_cap_reached: {
      text: 'The next night goes on with the rest. Raise the cap to let it do more.',
      link: SETTINGS_LINK,
    },
    already_running: { text: 'Wait for it to end, or stop it.', link: RUNS_LINK },
    already_decided: OUTDATED_FIX,
    not_active: OUTDATED_FIX,
    nothing_to_restore: OUTDATED_FIX,
    target_gone: REJECT_FIX,
    target_changed: REJECT_FIX,
    target_busy: { text: 'Accept it once that change has taken effect.' },
    proposal_preconditions_failed: { text: 'Accept the other proposals one by one, or consolidate again.' },
    already_known: { text: 'Search for it under Learnings.' },
    invalid_learning: { text: 'Correct it, and save again.' },
  }),
);
