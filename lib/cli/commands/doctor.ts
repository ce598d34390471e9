import type { Command } from 'commander';
import { formatSingleLine } from '../../text/display.ts';
import { type CommonFlags, defineCommand, resolveCliEnvironment, printResult } from '../command.ts';

export function registerCommand(program: Command): void {
  defineCommand(program, {
    usage: 'doctor',
    summary: 'Check the settings, the paths, the installation and the journal',
    example: 'dream doctor',
  }).action(async (flags: CommonFlags) => {
    const { runDoctorChecks } = await import('../../health/doctor.ts');
    const checks = runDoctorChecks(resolveCliEnvironment(flags));
    const ok = checks.every(({ faults }) => faults.length === 0);
    if (!ok) process.exitCode = 1;
    printResult(flags, { ok, checks }, () =>
      checks.flatMap(({ name, faults, remarks }) => [
        `${faults.length > 0 ? 'FAIL' : 'ok  '}  ${name}`,
        ...[...faults.flatMap(({ message, fix }) => [message, fix]), ...remarks].map(
          (line) => `      ${formatSingleLine(line)}`,
        ),
      ]),
    );
  });
}
