import type { TextGenerator } from './transcript-text.ts';

const RULES = ['use pnpm here, not npm', 'and update both readmes', 'テストも追加して', 'never push to main', 'yes'];
const MISTAKES = [
  ['python scripts/check.py', 'zsh: command not found: python', 'python3 scripts/check.py'],
  ['gh pr diff --stat', 'unknown flag: --stat', 'gh pr diff --name-only'],
  ['pnpm test', 'FAIL src/cart.test.ts\nAssertionError: expected 3 to be 4', 'pnpm test'],
] as const;

/** Generates one Claude Code session, with the key order and the distribution of record types of real sessions. */
export class GeneratedSession {
  readonly id: string;
  readonly #generator: TextGenerator;
  readonly #cwd: string;
  #timeMs: number;
  #parentUuid: string | null = null;
  #lines: string[] = [];

  constructor(generator: TextGenerator, cwd: string, startMs: number) {
    this.id = generator.generateUuid();
    this.#generator = generator;
    this.#cwd = cwd;
    this.#timeMs = startMs;
  }

  /** Returns the JSONL lines of one prompt, about `callCount` tool calls and the final reply. */
  generateTurn(callCount: number): string {
    const generator = this.#generator;
    const prompt =
      generator.generateInteger(8) === 0
        ? generator.pickElement(RULES)
        : generator.generateProse(generator.generateLength(110));
    this.#appendRecord({ type: 'user', message: { role: 'user', content: prompt } }, { origin: { kind: 'human' } });
    for (let callIndex = 0; callIndex < callCount; callIndex++) this.#appendRandomCall();
    this.#appendAssistantBlock(`msg_${generator.generateHex(24)}`, {
      type: 'text',
      text: generator.generateProse(generator.generateLength(500)),
    });
    this.#lines.push(JSON.stringify({ type: 'last-prompt', lastPrompt: prompt, sessionId: this.id }));
    return `${this.#lines.splice(0).join('\n')}\n`;
  }

  #appendRandomCall(): void {
    const generator = this.#generator;
    const filePath = `${this.#cwd}/src/${generator.generateWord()}/${generator.generateWord()}.ts`;
    const percentile = generator.generateInteger(100);
    if (percentile < 3) {
      const [failingCommand, error, fixedCommand] = generator.pickElement(MISTAKES);
      this.#appendToolCall(
        'Bash',
        { command: failingCommand },
        `Exit code 1\n${error}`,
        `Error: Exit code 1\n${error}`,
      );
      this.#appendToolCall('Bash', { command: fixedCommand }, 'done', { stdout: 'done' });
    } else if (percentile < 45) {
      const stdout = generator.generateCode(generator.generateLength(400));
      const command = `cd ${this.#cwd} && grep -rn "${generator.generateProse(generator.generateLength(25))}" src/${generator.generateWord()} | head -40`;
      this.#appendToolCall('Bash', { command, description: generator.generateProse(40) }, stdout, {
        stdout,
        stderr: '',
        interrupted: false,
      });
    } else if (percentile < 75) {
      const content = generator.generateCode(generator.generateLength(2000));
      this.#appendToolCall('Read', { file_path: filePath }, content, { type: 'text', file: { filePath, content } });
    } else {
      const change = {
        file_path: filePath,
        old_string: generator.generateCode(generator.generateLength(200)),
        new_string: generator.generateCode(generator.generateLength(400)),
      };
      this.#appendToolCall('Edit', change, 'The file has been updated.', {
        ...change,
        originalFile: generator.generateCode(generator.generateLength(6000)),
      });
    }
  }

  #appendToolCall(name: string, input: object, content: string, toolUseResult: object | string): void {
    const generator = this.#generator;
    const [messageId, id] = [`msg_${generator.generateHex(24)}`, `toolu_${generator.generateHex(24)}`];
    if (generator.generateInteger(3) === 0)
      this.#appendAssistantBlock(messageId, {
        type: 'thinking',
        thinking: '',
        signature: generator.generateBase64(generator.generateLength(900)),
      });
    if (generator.generateInteger(2) === 0)
      this.#appendAssistantBlock(messageId, {
        type: 'text',
        text: generator.generateProse(generator.generateLength(120)),
      });
    this.#appendAssistantBlock(messageId, { type: 'tool_use', id, name, input });
    this.#appendRecord({
      type: 'progress',
      data: { type: 'hook_progress', output: generator.generateCode(generator.generateLength(500)) },
    });
    this.#appendRecord({
      attachment: { type: 'hook_success', stdout: generator.generateProse(generator.generateLength(150)) },
      type: 'attachment',
    });
    const block = { tool_use_id: id, type: 'tool_result', content, is_error: typeof toolUseResult === 'string' };
    this.#appendRecord({ type: 'user', message: { role: 'user', content: [block] } }, { toolUseResult });
  }

  #appendAssistantBlock(id: string, block: object): void {
    const usage = {
      input_tokens: 3,
      cache_creation_input_tokens: this.#generator.generateInteger(4000),
      cache_read_input_tokens: this.#generator.generateInteger(150_000),
      output_tokens: this.#generator.generateInteger(900),
      server_tool_use: { web_search_requests: 0, web_fetch_requests: 0 },
      service_tier: 'standard',
      cache_creation: { ephemeral_1h_input_tokens: 0, ephemeral_5m_input_tokens: 0 },
    };
    const messageHeader = { model: 'claude-sonnet-5-6', id, type: 'message', role: 'assistant' };
    const message = { ...messageHeader, content: [block], stop_reason: null, stop_sequence: null, usage };
    this.#appendRecord({ message, requestId: `req_${id.slice(4)}`, type: 'assistant' });
  }

  #appendRecord(body: object, extraFields: object = {}): void {
    const uuid = this.#generator.generateUuid();
    this.#timeMs += this.#generator.generateInteger(4000);
    const identity = { uuid, timestamp: new Date(this.#timeMs).toISOString() };
    const sessionFields = {
      userType: 'external',
      entrypoint: 'cli',
      cwd: this.#cwd,
      sessionId: this.id,
      version: '2.1.200',
    };
    this.#lines.push(
      JSON.stringify({
        parentUuid: this.#parentUuid,
        isSidechain: false,
        ...body,
        ...identity,
        ...extraFields,
        ...sessionFields,
      }),
    );
    this.#parentUuid = uuid;
  }
}
