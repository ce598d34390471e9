/** The pipeline's steps, in order. Each name is a file in `steps/`. */
export const PIPELINE_STEPS = [
  'breaker-check',
  'withdraw',
  'mine',
  'analyze',
  'consolidate',
  'eval-refresh',
  'integrate',
  'expire-pending',
  'recurrence',
  'sync',
  'digest',
  'reconcile',
  'scorecard',
  'retention',
];
