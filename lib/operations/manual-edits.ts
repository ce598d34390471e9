import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import { DreamError } from '../base/errors.ts';
import { validateValue } from '../base/json.ts';
import { checkSchema } from '../domain/check.ts';
import type { Context } from '../domain/context.ts';
import { type Learning, learningSchema } from '../domain/learning.ts';
import { MAX_LEARNING_CHARS } from '../domain/limits.ts';
import type { TransactionInput } from '../domain/transaction.ts';
import { applyVerdict, createLearning } from '../proposals/applier.ts';
import { generateRandomHex } from '../journal/transaction.ts';
import type { StoreWriter } from '../learnings/transact.ts';
import { undoTransactions } from '../learnings/undo.ts';
import { sanitizeText } from '../text/redact.ts';
import { validateCheck } from '../triggers/checks/validate.ts';
import { validateManualMatcher } from '../triggers/manual-matcher.ts';
import { transactAndSyncHooks } from './guard.ts';
import { findLearning } from '../learnings/find-by-id.ts';

// Higher than any confidence that the pipeline assigns.
const MANUAL_CONFIDENCE = 9;

export const learningFieldsSchema = z
  .strictObject(learningSchema.shape)
  .pick({
    project: true,
    type: true,
    confidence: true,
    category: true,
    tags: true,
    trigger: true,
    mistake: true,
    guard: true,
  })
  .extend({ content: z.string(), check: checkSchema.nullable() })
  .partial();
/** The fields that a user may set. */
export type LearningFields = z.infer<typeof learningFieldsSchema>;

/** A manually added learning has no activation delay. */
export function addLearning(context: Context, input: LearningFields & Pick<Learning, 'project' | 'content'>): Learning {
  const { check, ...fields } = { project: input.project, content: input.content, ...validateFields(input) };
  return transactAndSyncHooks(context, (writer) => {
    const defaults = {
      id: generateRandomHex(),
      type: 'preference',
      source: 'user-stated',
      confidence: MANUAL_CONFIDENCE,
    } as const;
    return recordChange(
      writer,
      'add',
      null,
      setManualCheck(createLearning({ ...defaults, ...fields }, writer.now), check, writer.now),
    );
  });
}

/** Throws `stale_revision` if a field of the learning differs from its value in `expected`. */
export function editLearning(
  context: Context,
  id: string,
  input: LearningFields,
  expected: LearningFields = {},
): Learning {
  const fields = validateFields(input);
  if (Object.keys(fields).length === 0) {
    throw new DreamError(
      'usage',
      `Expected at least one field to change in learning ${id}, got none.`,
      'Pass the new text or an option; see `dream edit --help`.',
    );
  }
  return transactAndSyncHooks(context, (writer) => {
    assertFieldsUnchanged(findLearning(writer.store, id), expected);
    const before = settlePendingChanges(writer, id);
    // Edited content becomes `user-stated`, so no inferred content may replace it.
    const isContentChanged = fields.content !== undefined && fields.content !== before.content;
    const userStatedFields = {
      source: 'user-stated',
      contradictions: 0,
      last_verified: writer.now.toISOString(),
    } as const;
    const conflictingContents = fields.content === undefined ? [] : writer.store.listConflictingContents(before.id);
    const { check, ...otherFields } = fields;
    const after = setManualCheck(
      { ...before, ...(isContentChanged ? userStatedFields : {}), ...otherFields },
      check,
      writer.now,
    );
    return recordChange(
      writer,
      'edit',
      before,
      after,
      conflictingContents.length > 0 ? { settles: conflictingContents } : {},
    );
  });
}

export function recordVerdict(
  context: Context,
  id: string,
  verdict: 'verify' | 'contradict' | 'deprecate',
  note?: string,
): Learning {
  return transactAndSyncHooks(context, (writer) => {
    const before = settlePendingChanges(writer, id);
    return recordChange(writer, verdict, before, applyVerdict(before, verdict, writer.now), {
      note: note && sanitizeText(note),
    });
  });
}

/** A `check` that the user sets is enforced, also one that was a note before. Null removes it; undefined keeps it. */
function setManualCheck(learning: Learning, check: LearningFields['check'], now: Date): Learning {
  const { check: previousCheck, check_status, ...rest } = learning;
  if (check === undefined || (check_status?.state === 'manual' && isDeepStrictEqual(check, previousCheck)))
    return learning;
  return check === null ? rest : { ...rest, check, check_status: { state: 'manual', since: now.toISOString() } };
}

function assertFieldsUnchanged(learning: Learning, expected: LearningFields): void {
  for (const [name, expectedValue] of Object.entries(expected)) {
    const actualValue = learning[name as keyof LearningFields] ?? null;
    if (isDeepStrictEqual(actualValue, expectedValue)) continue;
    throw new DreamError(
      'stale_revision',
      `Not saved: after you began to edit, the ${name} was changed to ${JSON.stringify(actualValue)}.`,
      'Save again to replace that change, or cancel to keep it.',
    );
  }
}

/** Withdraws the automatic changes to the learning that are pending activation, and returns its resulting version. */
function settlePendingChanges(writer: StoreWriter, idPrefix: string): Learning {
  const { store } = writer;
  const { id } = findLearning(store, idPrefix);
  const isNew = !store.getVisible(id);
  const pendingTransactions = isNew ? [] : store.listPendingTransactions(id);
  if (pendingTransactions.length > 0)
    undoTransactions(writer, pendingTransactions, {
      op: 'veto',
      actor: 'person',
      note: 'Withdrawn by a change made by hand.',
    });
  const learning = store.getHead(id);
  if (learning?.status !== 'active') {
    throw new DreamError(
      'not_active',
      `Expected learning ${id} to be active, but it is ${learning?.status ?? 'undone'}.`,
      `Restore it with \`dream restore ${id}\`.`,
    );
  }
  // A pending successor that the user edits goes live, so the learnings in its `supersedes` must be retired now too.
  const predecessors = isNew ? learning.supersedes.flatMap((supersededId) => store.getHead(supersededId) ?? []) : [];
  for (const predecessor of predecessors) recordChange(writer, 'edit', predecessor, predecessor);
  return learning;
}

function recordChange(
  writer: StoreWriter,
  op: TransactionInput['op'],
  before: Learning | null,
  after: Learning,
  details: Pick<TransactionInput, 'note' | 'settles'> = {},
): Learning {
  if (after.guard && !after.trigger) {
    throw createValidationError('The guard needs a trigger, to know which call to refuse.', 'Add one with --trigger.');
  }
  const changes = [{ id: after.id, before, after }];
  writer.record({ actor: 'person', op, project: after.project, changes, ...details });
  return after;
}

function validateFields(input: LearningFields): LearningFields {
  const parsed = validateValue(
    Object.fromEntries(Object.entries(input).filter(([, value]) => value !== undefined)),
    learningFieldsSchema,
  );
  if (!parsed.ok) throw createValidationError(parsed.problem, 'Correct that value.');
  const fields = parsed.value;
  for (const name of ['trigger', 'mistake'] as const) {
    const problem = fields[name] && validateManualMatcher(fields[name]);
    if (problem)
      throw createValidationError(
        `The ${name} cannot be used: ${problem}.`,
        'docs/mistakes.md describes the four kinds.',
      );
  }
  const checkProblem = fields.check && validateCheck(fields.check);
  if (checkProblem)
    throw createValidationError(
      `The check cannot be used: ${checkProblem}.`,
      'docs/checks.md describes the three kinds.',
    );
  if (fields.content !== undefined) fields.content = validateContent(fields.content);
  return fields;
}

function validateContent(text: string): string {
  const trimmedText = text.replaceAll('\r\n', '\n').trim();
  const content = trimmedText.length > MAX_LEARNING_CHARS ? trimmedText : sanitizeText(trimmedText);
  if (content === '')
    throw createValidationError(
      'Expected content to contain text, got an empty string.',
      'Pass the text of the learning.',
    );
  if (content.length > MAX_LEARNING_CHARS) {
    throw createValidationError(
      `Expected content to have at most ${MAX_LEARNING_CHARS} characters, got ${content.length}.`,
      'Shorten it, or split it in two.',
    );
  }
  return content;
}

function createValidationError(message: string, fix: string): DreamError {
  return new DreamError('invalid_learning', message, fix);
}
