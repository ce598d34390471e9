import type { Command } from 'commander';
import { defineVerdictCommand } from '../verdict-command.ts';

export function registerCommand(program: Command): void {
  defineVerdictCommand(program, 'contradict', 'Doubt a learning: lowers its confidence by 1.5', 'Doubted');
}
