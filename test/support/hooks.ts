import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { getHookCommand, createHookSettings } from '../../lib/agents/command-hooks/installer.ts';
import { CLAUDE_HOOK_OPTIONS } from '../../lib/agents/claude/installer.ts';
import { seedLearnings } from './builders.ts';
import { createSandbox } from './sandbox.ts';

/** Creates a sandbox with a project named `shop`. Its methods run the installed hook command, as an agent does. */
export function createHookSandbox(learnings = [], config?) {
  const sandbox = createSandbox(config);
  const cwd = join(sandbox.root, 'shop');
  mkdirSync(cwd);
  createHookSettings(sandbox.home, CLAUDE_HOOK_OPTIONS, true);
  const seededLearnings = seedLearnings(sandbox.context(), learnings);
  const runHookCommand = (input, agent = 'claude') =>
    execa('/bin/sh', ['-c', getHookCommand(sandbox.home, agent)], {
      input,
      env: sandbox.env,
      extendEnv: false,
      reject: false,
    });

  async function sendEvent(hook_event_name, { agent, ...fields } = {}) {
    const { stdout, exitCode } = await runHookCommand(
      JSON.stringify({ hook_event_name, session_id: 's1', cwd, ...fields }),
      agent,
    );
    if (exitCode !== 0) throw new Error(`Expected the hook's exitCode to be 0, got ${exitCode}.`);
    const { systemMessage = '', hookSpecificOutput = {} } = JSON.parse(stdout || '{}');
    const { additionalContext = '', permissionDecisionReason = '' } = hookSpecificOutput;
    return { stdout, message: systemMessage, context: additionalContext, refusal: permissionDecisionReason };
  }
  const createBashFields = (command) => ({ tool_name: 'Bash', tool_input: { command } });
  return {
    ...sandbox,
    cwd,
    seededLearnings,
    runHookCommand,
    sendEvent,
    startSession: (fields) => sendEvent('SessionStart', { source: 'startup', ...fields }),
    submitPrompt: (prompt, fields) => sendEvent('UserPromptSubmit', { prompt, ...fields }),
    endTurn: (transcript_path, fields) => sendEvent('Stop', { transcript_path, ...fields }),
    endSession: (transcript_path, fields) => sendEvent('SessionEnd', { transcript_path, ...fields }),
    requestCall: (command, fields) => sendEvent('PreToolUse', { ...createBashFields(command), ...fields }),
    reportFailure: (command, error, fields) =>
      sendEvent('PostToolUseFailure', { ...createBashFields(command), error, ...fields }),
  };
}
