import type { Command } from 'commander';
import { defineVerdictCommand } from '../verdict-command.ts';

export function registerCommand(program: Command): void {
  defineVerdictCommand(program, 'verify', 'Confirm a learning: raises its confidence and resets its age', 'Confirmed');
}
