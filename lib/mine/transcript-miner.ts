import { addCount } from '../base/collections.ts';
import type { CallActivity, PromptActivity } from '../domain/activity.ts';
import type {
  AgentText,
  HumanTurn,
  LazyText,
  SessionMetadata,
  ToolCallEvent,
  ToolResultEvent,
  TranscriptEvent,
} from '../domain/event.ts';
import type { EvidenceKind, Occurrence } from '../domain/evidence.ts';
import { MAX_EXCERPT_CHARS } from '../domain/limits.ts';
import { LINT_COMMAND } from '../evidence/linters.ts';
import { copyString, truncateEnd, collapseWhitespace } from '../text/truncate.ts';
import { createEventCounts } from './canary.ts';
import { isApproval, isQuestion, MAX_PLAN_CHARS } from '../triggers/checks/approval.ts';
import { EchoedSecrets } from './echoed-secrets.ts';
import { sanitizeCallInput, extractErrorExcerpt, findHiddenError } from './excerpts.ts';
import { extractLintViolations } from './lint-violations.ts';
import { type MiningResult, createEvidence, createMiningResult } from './mining-result.ts';
import { isAcknowledgement, splitTypedAndPastedText } from './typed-text.ts';
import { redactAndTruncateStart, redactAndTruncateMiddle } from './redact-truncate.ts';
import { SignalDetector } from './signals.ts';
import { recordUsage } from './usage.ts';
import { inferBranch } from './infer-branch.ts';
import { resolveCallDirectory } from './locate.ts';

const MAX_TYPED_CHARS = 2500;
const MAX_PASTE_CHARS = 900;
const MAX_CONTEXT_CHARS = 300;
const MAX_PASTE_CONTEXT_CHARS = 200;
const MAX_SIGNALS_PER_KIND = 3;
const OTHER_PROMPT_COUNT_KEYS = {
  program: 'dropped.program_prompt',
  client: 'dropped.client_message',
  menu: 'dropped.selected_option',
};
// Besides the shell, the tools whose successful calls are stored.
const STORED_TOOLS = new Set([
  'Read',
  'Edit',
  'MultiEdit',
  'Write',
  'NotebookEdit',
  'Grep',
  'Glob',
  'WebFetch',
  'Skill',
]);
// Only the last command of a pipeline or list gives the exit status.
const MASKS_STATUS = /[|;\n]/;

/** Turns the events of one transcript into evidence and activity. */
export class TranscriptMiner {
  readonly eventCounts = createEventCounts();
  readonly #agent: string;
  readonly #metadata: SessionMetadata;
  readonly #activityOnly: boolean;
  readonly #signals = new SignalDetector((...signal) => this.#addSignal(...signal));
  readonly #signalCounts: Record<string, number> = {};
  readonly #hookErrors = new Set<string>();
  readonly #secrets = new EchoedSecrets();
  #result = createMiningResult();
  #readLastText: LazyText = () => '';
  #hasUnrecordedTurnStart = false;
  #mainCheckoutBranch: string | undefined;

  /** With `activityOnly`, the results have no evidence. */
  constructor(agent: string, metadata: SessionMetadata, activityOnly = false) {
    this.#activityOnly = activityOnly;
    this.#agent = agent;
    this.#metadata = metadata;
  }

  handleEvent(event: TranscriptEvent): void {
    this.eventCounts[event.kind]++;
    switch (event.kind) {
      case 'usage':
        return recordUsage(this.#result.usage, event.reply, event.tokens);
      case 'call':
      case 'unknown_version':
        return;
      case 'result':
        return this.#handleToolResult(event);
      case 'agent_text':
        return this.#handleAgentText(event);
      case 'human':
        return this.#handleHumanTurn(event);
      case 'hook_error':
        return this.#handleHookError(this.#createOccurrence(event), extractErrorExcerpt(event.text));
      case 'rewind':
        this.#result.rewoundRecords.push(...event.records);
        return;
      case 'agent_prompt':
        return this.#handleAgentPrompt(event.text, event.at);
      case 'pr_link':
        this.#result.pullRequests.push(event.url);
        return;
      case 'other_prompt':
        return this.incrementCount(OTHER_PROMPT_COUNT_KEYS[event.from]);
      case 'unknown_record':
        return this.incrementCount('dropped.unknown_record');
    }
  }

  incrementCount(key: string): void {
    addCount(this.#result.counts, key);
  }

  flush(): void {
    this.#signals.flush();
  }

  /** Returns and resets the results accumulated since the previous call. */
  drainResult(): MiningResult {
    const miningResult = this.#result;
    this.#result = createMiningResult();
    return miningResult;
  }

  #handleAgentText({ record, at, text }: AgentText): void {
    this.#readLastText = text;
    this.#extendSessionSpan(copyString(at));
    this.#signals.handleAgentText(text, () => this.#createOccurrence({ record: record(), at }));
  }

  #handleAgentPrompt(prompt: string, at: string): void {
    const text = redactAndTruncateMiddle(splitTypedAndPastedText(prompt.trim(), '').typed, MAX_TYPED_CHARS);
    this.#result.agentPrompts.push({ text, at: copyString(at) });
  }

  #handleHumanTurn(turn: HumanTurn): void {
    const occurrence = this.#createOccurrence(turn);
    const { typed, pasted, isPasteDelimited } = splitTypedAndPastedText(turn.typed, turn.quoted);
    const excerpt =
      typed === '' ? redactAndTruncateMiddle(pasted, MAX_PASTE_CHARS) : redactAndTruncateMiddle(typed, MAX_TYPED_CHARS);
    const text = this.#secrets.recordAndRedact(typed || pasted, excerpt);
    this.#signals.handleHumanTurn();
    const isTyped = text !== '' && typed !== '';
    if (!turn.isMidTurn) this.#hasUnrecordedTurnStart = !isTyped;
    if (text === '') return;
    if (isTyped)
      this.#result.activity.push({
        kind: 'prompt',
        ...occurrence,
        project: '',
        text,
        ...(turn.isMidTurn ? { mid_turn: true } : this.#readApprovedPlan(typed)),
      });
    if (this.#activityOnly) return;
    if (pasted === '' && isAcknowledgement(typed)) {
      this.#result.acknowledgements.push(turn.record);
      return;
    }
    const precedingText = turn.about
      ? redactAndTruncateMiddle(turn.about, MAX_CONTEXT_CHARS)
      : redactAndTruncateStart(this.#readLastText(), MAX_CONTEXT_CHARS);
    const maxPasteChars = isPasteDelimited ? MAX_PASTE_CONTEXT_CHARS : MAX_PASTE_CHARS;
    const pasteContext =
      typed && pasted ? `\nPasted with it: ${collapseWhitespace(redactAndTruncateMiddle(pasted, maxPasteChars))}` : '';
    const evidence = createEvidence(
      'human_turn',
      occurrence,
      text,
      this.#secrets.redactEchoes(precedingText + pasteContext).trim(),
    );
    this.#result.evidence.push({ ...evidence, own_words: typed !== '' });
  }

  #readApprovedPlan(prompt: string): Pick<PromptActivity, 'approved_plan'> {
    const message = isApproval(prompt) ? this.#readLastText() : '';
    if (!isQuestion(message)) return {};
    return { approved_plan: this.#secrets.redactEchoes(redactAndTruncateStart(message, MAX_PLAN_CHARS)) };
  }

  #handleToolResult(result: ToolResultEvent): void {
    const request = result.call;
    if (!request || result.outcome === 'cancelled') return;
    // A command that may still be running is no success, but its output can already show a failure.
    if (result.outcome === 'unfinished' && extractCallError(request, result) === null) return;
    const outcome = result.outcome === 'unknown' || result.outcome === 'unfinished' ? 'ok' : result.outcome;
    if (outcome === 'ok' && request.tool !== 'Bash' && !STORED_TOOLS.has(request.tool)) return;
    const metadata = this.#metadata;
    const { before, after } = inferBranch(result, metadata.currentCwd ?? '', metadata.branch);
    metadata.branch = before;
    const occurrence = this.#createOccurrence(request, resolveCallDirectory(request, metadata.currentCwd));
    metadata.branch = after;
    const tool = copyString(request.tool);
    const input = this.#secrets.recordAndRedact(request.input, sanitizeCallInput(request.input));
    const excerpt = extractCallError(request, result);
    const error = excerpt && truncateEnd(this.#secrets.redactEchoes(excerpt), MAX_EXCERPT_CHARS);
    const call: CallActivity = { kind: 'call', ...occurrence, project: '', tool, input, outcome, error };
    const isLintRun = tool === 'Bash' && LINT_COMMAND.test(input);
    const violations = isLintRun ? extractLintViolations(input, result.output()) : [];
    if (violations.length > 0) call.violations = violations;
    if (this.#hasUnrecordedTurnStart) call.starts_turn = true;
    this.#hasUnrecordedTurnStart = false;
    this.#result.activity.push(call);
    this.#signals.handleCall(call);
  }

  #handleHookError(occurrence: Occurrence, error: string): void {
    if (this.#hookErrors.has(error)) return;
    this.#hookErrors.add(error);
    this.#addSignal(
      'friction',
      occurrence,
      redactAndTruncateMiddle(`A hook objected: ${error}`, MAX_EXCERPT_CHARS),
      '',
    );
  }

  #addSignal(kind: EvidenceKind, occurrence: Occurrence, text: string, context: string): void {
    if (this.#activityOnly) return;
    addCount(this.#signalCounts, kind);
    if ((this.#signalCounts[kind] ?? 0) > MAX_SIGNALS_PER_KIND) return this.incrementCount('dropped.signal_cap');
    const evidenceContext =
      kind === 'abandoned_work' ? redactAndTruncateStart(this.#readLastText(), MAX_CONTEXT_CHARS) : context;
    this.#result.evidence.push(
      createEvidence(kind, occurrence, this.#secrets.redactEchoes(text), this.#secrets.redactEchoes(evidenceContext)),
    );
  }

  /** Also extends the session's time span. `directory` is absolute until `OccurrenceLocator` converts it. */
  #createOccurrence(
    event: { record: string; at: string },
    directory: string | null | undefined = this.#metadata.currentCwd,
  ): Occurrence {
    const at = copyString(event.at);
    this.#extendSessionSpan(at);
    const { session, branch, currentCwd } = this.#metadata;
    // Git checks a branch out only once, so a worktree cannot be on that of the main checkout.
    const isInWorktree = currentCwd?.includes('worktrees/');
    if (!isInWorktree) this.#mainCheckoutBranch = branch;
    const occurrence: Occurrence = { record: copyString(event.record), session, at };
    if (directory) occurrence.directory = directory;
    if (branch && !(isInWorktree && branch === this.#mainCheckoutBranch)) occurrence.branch = branch;
    return occurrence;
  }

  #extendSessionSpan(at: string): void {
    const id = this.#metadata.session;
    const session = this.#result.sessions.get(id);
    if (!session) this.#result.sessions.set(id, { id, agent: this.#agent, project: '', started_at: at, last_at: at });
    else if (at > session.last_at) session.last_at = at;
    else if (at < session.started_at) session.started_at = at;
  }
}

function extractCallError({ tool, input }: ToolCallEvent, { outcome, output }: ToolResultEvent): string | null {
  if (outcome === 'failed' || outcome === 'refused') return extractErrorExcerpt(output());
  return tool === 'Bash' && (outcome !== 'ok' || MASKS_STATUS.test(input)) ? findHiddenError(output()) : null;
}
