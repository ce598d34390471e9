// Matches the `required` of a check. It is more lenient than the match of a `call`, so that compliant work passes.
import { basename } from 'node:path';
import type { Matcher } from '../../domain/matcher.ts';
import { compileTrigger, type MatchedCall } from '../compile.ts';
import type { RequiredLiterals } from '../prefilter.ts';
import type { ShellStep } from '../shell/steps.ts';
import { compileStepMatcher, listSteps, type StepMatcher } from './call-steps.ts';

// These change files that their operands do not name.
const INDIRECT_WRITER = /^(?:python[\d.]*|node|ruby|perl)(?: |$)|^(?:sed|cp|mv|tee) .*\$|^(?:xargs|find) .*\bsed\b/;
// These run a program that a later argument names.
const RUNNER = /^(?:\S*\/)?(?:npx|bunx|uvx|pnpm|yarn|(?:ba|z)?sh|node|python[\d.]*|\S+(?: compose)? (?:run|exec)) /;
const PACKAGE_COMMAND = /^(?:add|install|remove|uninstall|why)$/;

export function compileRequirement(required: Matcher, literals: RequiredLiterals): StepMatcher {
  const matchSteps = compileStepMatcher(required);
  const matchVariants = compileVariantMatcher(required, literals);
  return (call) => [...matchSteps(call), ...matchVariants(call)];
}

function compileVariantMatcher(required: Matcher, literals: RequiredLiterals): StepMatcher {
  const filterSteps = (call: MatchedCall, predicate: (layer: ShellStep['layers'][number]) => boolean): ShellStep[] =>
    listSteps(call).filter(({ layers }) => layers.some(predicate));
  if (required.kind === 'command_prefix') {
    const words = required.value.trim().split(/\s+/);
    return (call) => filterSteps(call, ({ argv, text }) => runsCommand(argv, words, RUNNER.test(text)));
  }
  if (required.kind !== 'path_glob') return () => [];
  const namesPath = compileTrigger(required, literals);
  return (call) => {
    const writers = filterSteps(call, ({ text }) => INDIRECT_WRITER.test(text));
    return writers.length > 0 && namesPath({ text: call.input }) ? writers : [];
  };
}

/** Whether `argv` runs `program` by any path, with `expectedArgs` among its arguments, as `make -j8 lint test` does. */
function runsCommand(argv: readonly string[], [program = '', ...expectedArgs]: string[], isRunner: boolean): boolean {
  const programIndex = argv.findIndex((word) => basename(word) === basename(program));
  if (programIndex < 0 || (programIndex > 0 && !isRunner)) return false;
  if (argv.slice(0, programIndex).some((word) => PACKAGE_COMMAND.test(word))) return false;
  return expectedArgs.every((argument) => argv.includes(argument, programIndex + 1));
}
