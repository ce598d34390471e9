import type { ErrorPattern } from './error-pattern.ts';

const createUsagePattern = (commandRegex: RegExp, templates: string[], advice?: string): ErrorPattern => ({
  kind: 'usage',
  commandRegex,
  templates,
  advice,
});

/** A program rejected the command, as it would in any project. */
export const USAGE_ERROR_PATTERNS: ErrorPattern[] = [
  createUsagePattern(/^git push/, ['has no upstream branch'], 'Push a new branch with `git push -u origin HEAD`.'),
  createUsagePattern(
    /^git push/,
    ['upstream branch of your current branch does not match'],
    'Name the remote and the branch.',
  ),
  createUsagePattern(/^git pull/, [
    'Need to specify how to reconcile divergent branches',
    'no tracking information for the current',
  ]),
  createUsagePattern(
    /^git branch/,
    ['is not fully merged'],
    'Git cannot see a squash merge, or a merge that is not pulled yet: check that the work has landed before deleting.',
  ),
  createUsagePattern(
    /^(?:git|gh) /,
    ['is already checked out at', 'is already used by worktree at'],
    'Another worktree has it.',
  ),
  createUsagePattern(/^git branch/, ['cannot delete branch … used by worktree'], 'Remove its worktree first.'),
  createUsagePattern(/^git /, ['must come before non-option arguments'], 'Put flags before paths.'),
  createUsagePattern(
    /^git /,
    ['Terminal is dumb, but EDITOR unset', 'problem with the editor'],
    'No editor can open here.',
  ),
  createUsagePattern(/^gh pr create/, ['must first push the current branch'], 'Push the branch first.'),
  createUsagePattern(
    /^gh pr review/,
    ['Can not … your own pull request', 'request changes on your own pull'],
    'Comment instead.',
  ),
  createUsagePattern(
    /^gh /,
    ['Projects (classic) is being deprecated'],
    'Ask for named `--json` fields, or use `gh api`.',
  ),
  createUsagePattern(/^(?:gh|glab|docker|kubectl|helm) /, ['accepts at most … arg(s)', 'accepts … arg(s), received']),
  createUsagePattern(
    /^(?:\S*\/)?(?:pip|python)[\d.]* /,
    ['externally-managed-environment', 'Could not find an activated virtualenv'],
    'Install into a virtual environment.',
  ),
  createUsagePattern(/^go run/, ['cannot run *_test.go files'], 'Give the file another name.'),
  createUsagePattern(
    /^(?:docker|podman)\b/,
    ['the input device is not a TTY'],
    'There is no terminal here: leave out `-t`.',
  ),
  createUsagePattern(
    /^sed (?:.* )?-i/,
    [
      'invalid command code',
      'extra characters at the end of … command',
      'command … expects \\ followed by text',
      'undefined label',
      'unterminated substitute pattern',
      'bad flag in substitute command',
    ],
    "This is BSD sed, where `-i` needs an argument: `sed -i '' …`.",
  ),
  createUsagePattern(/^sed (?:.* )?-i (?:''|"")/, ["sed: can't read"], "This is GNU sed, where `-i` takes no `''`."),
  createUsagePattern(/^head /, ['illegal line count'], 'This is BSD head, which takes no negative count.'),
  createUsagePattern(/^rg /, ['look-around, including look-ahead'], 'Add `--pcre2` for look-around.'),
  createUsagePattern(/^rg /, ['is not allowed in a regex'], 'Add `--multiline` to match line ends.'),
  createUsagePattern(/^sleep /, ['Blocked: sleep … followed by'], 'Wait in the background, or poll for the condition.'),
];
