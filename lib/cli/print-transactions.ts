import type { Context } from '../domain/context.ts';
import type { Transaction } from '../domain/transaction.ts';
import { formatTransactionSummary } from '../reports/listings.ts';
import { openStore } from '../learnings/store.ts';
import { listAffectedIds } from '../learnings/undo.ts';
import { type CommonFlags, printResult } from './command.ts';

/** Prints the `transactions` that a command appended to the journal. */
export function printTransactions(flags: CommonFlags, context: Context, transactions: readonly Transaction[]): void {
  printResult(flags, { learnings: [...new Set(transactions.flatMap(listAffectedIds))], transactions }, () => {
    const store = openStore(context);
    return transactions.map((transaction) => formatTransactionSummary(transaction, store));
  });
}
