import { styleText } from 'node:util';
import stringWidth from 'string-width';
import wrapAnsi from 'wrap-ansi';
import { formatSingleLine } from '../text/display.ts';

export interface TerminalOptions {
  columns: number;
  color: boolean;
}

type TextStyle = Parameters<typeof styleText>[0];

const MAX_COLUMNS = 100;
const MIN_COLUMNS = 40;

/** Builds terminal output. `addLine` escapes its `text`, so escape sequences come only from `applyStyle`. */
export class TerminalPage {
  readonly #lines: string[] = [];
  readonly #useColor: boolean;
  readonly #columns: number;

  constructor({ columns, color }: TerminalOptions) {
    this.#useColor = color;
    this.#columns = Math.max(MIN_COLUMNS, Math.min(MAX_COLUMNS, columns) - 1);
  }

  applyStyle(style: TextStyle, text: string): string {
    return this.#useColor ? styleText(style, text, { validateStream: false }) : text;
  }

  /** Wraps `text`, indented to the width of `prefix`. `prefix` may be styled: it is not escaped, so it must be trusted. */
  addLine(prefix: string, text: string, style?: TextStyle): this {
    const indentWidth = stringWidth(prefix);
    const rows = wrapAnsi(formatSingleLine(text), this.#columns - indentWidth, { hard: true }).split('\n');
    for (const [index, row] of rows.entries()) {
      this.#lines.push((index === 0 ? prefix : ' '.repeat(indentWidth)) + (style ? this.applyStyle(style, row) : row));
    }
    return this;
  }

  /** Like `addLine`, but `text` is truncated to one row. */
  addTruncatedLine(prefix: string, text: string): this {
    const width = this.#columns - stringWidth(prefix) - 1;
    const [row = '', ...otherRows] = wrapAnsi(formatSingleLine(text), width, { hard: true, wordWrap: false }).split(
      '\n',
    );
    this.#lines.push(prefix + row + (otherRows.length > 0 ? '…' : ''));
    return this;
  }

  addHeading(text: string): this {
    const horizontalRule = '─'.repeat(Math.max(0, this.#columns - text.length - 1));
    this.addBlankLine().#lines.push(`${this.applyStyle('bold', text)} ${this.applyStyle('dim', horizontalRule)}`);
    return this.addBlankLine();
  }

  addBlankLine(): this {
    if (this.#lines.at(-1) !== '') this.#lines.push('');
    return this;
  }

  /** Adds a suggested `command` and its `description`. */
  addCommand(command: string, description: string): this {
    return this.addLine(`  ${this.applyStyle('cyan', command.padEnd(18))}`, description);
  }

  toString(): string {
    return this.#lines.join('\n');
  }
}
