import type { MatchedCall } from '../triggers/compile.ts';

export type HookEventData =
  | {
      kind: 'start';
      /** The agent's context was cleared, so it contains no delivered learnings. */
      isContextCleared: boolean;
      /** True at the start of an interactive session. */
      shouldShowNotice: boolean;
    }
  | {
      kind: 'prompt';
      text: string;
      /** The context was cleared with no start event, so the response includes that of one. */
      isContextCleared?: boolean;
    }
  /** The end of a turn, or of the session. */
  | {
      kind: 'stop';
      isSessionEnd: boolean;
      /** Whether a `continuation` is allowed. Not if a hook has continued this turn, or if it would replace a program's result. */
      canContinue?: boolean;
      /** The agent's last message, if the client passes it. */
      message?: string;
    }
  | { kind: 'call'; call: MatchedCall }
  /** `failed` is false if the status is unknown or may be masked. `call.error` is then the call's output. */
  | {
      kind: 'result';
      call: MatchedCall;
      failed: boolean;
      /** True if the call certainly succeeded. It then gets no hints, and only updates the state of checks. */
      isSuccess?: boolean;
      /** For an agent that does not report failures. Returns null if the exit code cannot be found. */
      readExitCode?(): number | null;
    };

/** A normalized hook invocation. */
export type HookEvent = HookEventData & {
  /** The event's name in the hook protocol, such as `SessionStart`. The delivery log stores it. */
  name: string;
  session: string;
  subagent: string | null;
  subagentType?: string | undefined;
  /** Whether a user sees the response's `message`. */
  isInteractive: boolean;
  cwd: string;
  /** The working directory that a call names as an argument. It may be relative to `cwd`. */
  callDirectory?: string;
  transcriptPath?: string | undefined;
};

export interface HookResponse {
  /** Text to add to the model's context. */
  context?: string | undefined;
  /** Text to display to the user. */
  message?: string | undefined;
  /** The reason to refuse the call. */
  refusal?: string | undefined;
  /** At the end of a turn, the reason why the agent has to continue. */
  continuation?: string | undefined;
}
