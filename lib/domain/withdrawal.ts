import type { Transaction } from './transaction.ts';

/** Whether `transaction` retired a learning for a fault in its text or because its cause ended, so that its mistake may be learned again. */
export function isWithdrawal({ op, producer }: Transaction): boolean {
  return op === 'deprecate' && producer === 'local';
}
