import type { ErrorPattern } from './error-pattern.ts';

/** The shell rejected the command line before running any program. */
export const SHELL_ERROR_PATTERNS: ErrorPattern[] = [
  {
    kind: 'glob',
    templates: ['no matches found: §', 'No matches for wildcard §'],
    advice: 'This shell refuses an unquoted pattern that matches no file: quote it, or name files that exist.',
  },
  {
    kind: 'syntax',
    templates: ['== not found', '= not found'],
    argument: { pattern: '==\\S*', label: '===' },
    advice: 'zsh takes an unquoted word that starts with = for the name of a program: quote it.',
  },
  {
    kind: 'syntax',
    templates: ['read-only variable: §'],
    inputRegex: /\w=|\b(?:read|for) /,
    advice: 'zsh reserves that variable: choose another name.',
  },
  {
    kind: 'syntax',
    templates: ['bad substitution'],
    inputRegex: /\$\{/,
    advice: 'This shell lacks the expansions of newer Bash, and expands `${` inside double quotes.',
  },
  {
    kind: 'syntax',
    templates: ['event not found'],
    inputRegex: /!/,
    advice: 'The shell expands ! inside double quotes: use single quotes.',
  },
  {
    kind: 'syntax',
    templates: [
      "fish: Unsupported use of '='",
      'fish: Expected a string, but found a redirection',
      'fish: Missing end to balance',
      'fish: $? is not the exit status',
      'fish: ${ is not a valid variable',
    ],
    inputRegex: /[=$<;\n]/,
    advice: 'The shell is fish: write fish syntax, or run the line with `bash -c`.',
  },
  {
    kind: 'syntax',
    templates: ['Syntax error: "(" unexpected', 'Syntax error: redirection unexpected'],
    inputRegex: /[(<]/,
    advice: 'The shell is plain sh: run Bash syntax with `bash -c`.',
  },
];
