import type { Context } from '../domain/context.ts';
import { syncHooks } from '../install/hooks.ts';
import { runTransaction, type StoreWriter } from '../learnings/transact.ts';

/** For manual changes. The hooks that enforce guards and checks delay tool calls, so they are installed only while needed. */
export function transactAndSyncHooks<T>(context: Context, callback: (writer: StoreWriter) => T): T {
  const { result, affectsHooks } = runTransaction(context, (writer) => {
    const initialCount = writer.store.transactions.length;
    const result = callback(writer);
    const changes = writer.store.transactions.slice(initialCount).flatMap(({ body }) => body?.changes ?? []);
    const versions = changes.flatMap(({ before, after }) => [before, after]);
    return { result, affectsHooks: versions.some((learning) => learning?.guard || learning?.check_status) };
  });
  if (affectsHooks) syncHooks(context);
  return result;
}
