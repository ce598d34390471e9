import { containsPath } from '../../evidence/project-terms.ts';
import { PROJECT_RUNNER } from '../../evidence/safe-commands.ts';
import { ELISION } from '../../evidence/safety.ts';
import { getCommandHead } from '../../evidence/programs.ts';
import type { MistakeDescription } from './learning-content.ts';

/** The text of one failure, with the project that it occurred in. */
export interface ProjectText {
  project: string;
  text: string;
}

const PROJECT_TOOL = /^(?:npm|pnpm|yarn|bun|uv|poetry|pipenv|pdm|bundle|make|just|task|mise) /;
const FLAG_OR_GLOB_FLAG = /^--?[\w-]+(?:=["']?\*(?:\.\w+)?["']?)?$/;
const MIN_PROJECTS = 2;

/** Whether `fix` depends on a project's layout, environment or package manager. */
export function isProjectFix(fix: string): boolean {
  const [program = ''] = fix.split(' ');
  return fix.includes(' && ') || /[=/]/.test(program) || PROJECT_RUNNER.test(fix) || PROJECT_TOOL.test(fix);
}

/** `description` without paths, file names, project-specific fixes and operands that only one project has. */
export function generalizeDescription(
  description: MistakeDescription,
  failures: readonly ProjectText[],
): MistakeDescription {
  const { form, error, advice, worked } = description;
  const isShared = (word: string): boolean =>
    new Set(failures.filter(({ text }) => text.includes(word)).map(({ project }) => project)).size >= MIN_PROJECTS;
  const isGeneral = (word: string): boolean =>
    !containsPath(word) &&
    (!/[\p{L}\p{N}]/u.test(word) || word.startsWith(ELISION) || FLAG_OR_GLOB_FLAG.test(word) || isShared(word));
  // `python3` corrects `python`, whereas the program that remains when `timeout` is dropped is one project's command.
  const [program = ''] = getCommandHead(worked?.split(' ') ?? []);
  const hasGeneralFix = worked !== null && !isProjectFix(worked) && isShared(program.replace(/[\d.]+$/, ''));
  return {
    form: elideWords(form, isGeneral),
    error: elideWords(error, (word) => !containsPath(word)),
    advice,
    worked: hasGeneralFix ? elideWords(worked, (word) => word === program || isGeneral(word)) : null,
  };
}

function elideWords(text: string, isRetained: (word: string) => boolean): string {
  const words = text.split(' ').map((word) => (isRetained(word) ? word : ELISION));
  return words.filter((word, index) => word !== ELISION || words[index - 1] !== ELISION).join(' ');
}
