import { randomBytes } from 'node:crypto';
import { computeSha256 } from '../base/hash.ts';
import { type TransactionInput, JOURNAL_VERSION, type Transaction, transactionSchema } from '../domain/transaction.ts';
import { redactBody } from './redact-body.ts';

export type JournalPosition = Pick<Transaction, 'seq' | 'at' | 'writer' | 'seen' | 'prev' | 'more'>;

export function createTransaction(input: TransactionInput, position: JournalPosition): Transaction {
  const { project, changes = [], note, rejected, settles, ...metadata } = redactBody(input);
  const body = { salt: generateRandomHex(), project, changes, note, rejected, settles };
  // Parsing validates `input`, and puts the keys in schema order, in which they are hashed and written.
  const line = transactionSchema.parse({
    v: JOURNAL_VERSION,
    id: generateRandomHex(),
    ...position,
    ...metadata,
    digest: '',
    hash: '',
    body,
  });
  line.digest = computeBodyDigest(line.body);
  line.hash = computeLineHash(line);
  return line;
}

export function computeBodyDigest(body: unknown): string {
  return computeSha256(JSON.stringify(body));
}

export function computeLineHash(line: object): string {
  return computeSha256(JSON.stringify({ ...line, hash: undefined, body: undefined }));
}

export function generateRandomHex(): string {
  return randomBytes(6).toString('hex');
}
