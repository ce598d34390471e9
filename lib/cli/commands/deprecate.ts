import type { Command } from 'commander';
import { defineVerdictCommand } from '../verdict-command.ts';

export function registerCommand(program: Command): void {
  defineVerdictCommand(program, 'deprecate', 'Retire a learning', 'Retired');
}
