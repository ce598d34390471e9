import type { VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { LearningType } from '../../../domain/learning.ts';
import { MAX_LEARNING_CHARS } from '../../../domain/limits.ts';
import type { LearningFields } from '../../../operations/manual-edits.ts';
import type { LearningSummary } from '../../../learnings/listing.ts';
import { performAction } from '../actions.ts';
import { sendRequest } from '../client.ts';
import { formatNumber, formatProject } from '../format.ts';
import { getLearningPath } from '../route.ts';
import { TYPE_LABELS } from '../labels.ts';
import { CheckField } from '../components/check-field.tsx';
import { CheckPreview } from '../components/check-replay.tsx';
import { MatcherField, renderOptions } from '../components/matcher-field.tsx';
import { TriggerMatches } from '../components/trigger-matches.tsx';
import { toErrorDetails } from '../../../base/errors.ts';

interface LearningFormProps {
  learning: LearningSummary;
  knownProjects: string[];
  onClose: () => void;
}

export function LearningForm({ learning, knownProjects, onClose }: LearningFormProps): VNode {
  // The version on which the edit is based. Null after a conflict was reported, so that the next save replaces it.
  const [base, setBase] = useState<LearningSummary | null>(learning);
  // Only edited fields are sent, so that a concurrent change to another field is preserved.
  const [edits, setEdits] = useState<LearningFields>({});
  const updateFields = (fields: LearningFields): void => setEdits((previous) => ({ ...previous, ...fields }));
  const { content, type, project, trigger, mistake, check } = { ...learning, ...edits };
  const contentRef = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => contentRef.current?.focus(), []);
  const saveEdits = async (): Promise<void> => {
    const editedNames = (Object.keys(edits) as (keyof LearningFields)[]).filter((name) => name !== 'guard');
    const expected = Object.fromEntries(editedNames.map((name) => [name, (base ?? learning)[name] ?? null]));
    let savedContent = '';
    const perform = async (): Promise<void> => {
      try {
        const saved = await sendRequest<{ content: string }>('PATCH', getLearningPath(learning.id), {
          ...edits,
          expected,
        });
        savedContent = saved.content;
      } catch (error) {
        if (toErrorDetails(error).code === 'stale_revision') setBase(null);
        throw error;
      }
    };
    const successMessage = (): string =>
      edits.content === undefined || savedContent === edits.content.trim()
        ? 'Saved.'
        : 'Saved, with what looked like secrets or control characters removed. Check the text.';
    if (editedNames.length === 0 || (await performAction({ perform, successMessage }))) onClose();
  };
  return (
    <form
      class="card lead"
      aria-label="Edit the learning"
      onSubmit={(event) => {
        event.preventDefault();
        void saveEdits();
      }}
    >
      <h1>Edit the learning</h1>
      <label class="field">
        Text
        <textarea
          ref={contentRef}
          rows={4}
          required
          value={content}
          onInput={(event) => updateFields({ content: event.currentTarget.value })}
        />
      </label>
      <p class="muted small">
        {formatNumber(content.length)} of {formatNumber(MAX_LEARNING_CHARS)} characters. Once you reword it, nothing
        inferred replaces it.
      </p>
      <div class="pair">
        <label class="field">
          Type
          <select value={type} onChange={(event) => updateFields({ type: event.currentTarget.value as LearningType })}>
            {renderOptions(TYPE_LABELS)}
          </select>
        </label>
        <label class="field">
          Project
          <select value={project} onChange={(event) => updateFields({ project: event.currentTarget.value })}>
            {[...new Set([...knownProjects, learning.project])].map((name) => (
              <option key={name} value={name}>
                {formatProject(name)}
              </option>
            ))}
          </select>
        </label>
        <MatcherField
          label="Trigger"
          hint="When to deliver it."
          matcher={trigger}
          onChange={(next) => updateFields({ trigger: next, guard: next ? undefined : false })}
        />
        <MatcherField
          label="Mistake"
          hint="What going wrong looks like."
          matcher={mistake}
          onChange={(next) => updateFields({ mistake: next })}
        />
      </div>
      {trigger && <TriggerMatches project={project} trigger={trigger} />}
      <CheckField check={check ?? null} onChange={(next) => updateFields({ check: next })} />
      {check && <CheckPreview project={project} check={check} />}
      <div class="buttons">
        <button type="submit" class="primary">
          Save
        </button>
        <button type="button" onClick={onClose}>
          Cancel
        </button>
      </div>
    </form>
  );
}
