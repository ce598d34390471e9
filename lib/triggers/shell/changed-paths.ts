import type { Command } from 'unbash';
import { MENTION } from './mentions.ts';

const WRITE_OPERATOR = /^(?:&?>>?|>\|)$/;
const IN_PLACE_FLAG = /^(?:-[a-zE0]*i|--in-place)/;

/** The files that a command evidently writes, moves or deletes. A script or a build can change others. */
export function listChangedPaths(argv: readonly string[], redirects: Command['redirects']): string[] {
  const targets = redirects.flatMap((redirect) =>
    redirect.type === 'Redirect' && WRITE_OPERATOR.test(redirect.operator) ? (redirect.target?.value ?? []) : [],
  );
  return [...listChangedOperands(argv), ...targets].filter((path) => !path.startsWith('/dev/'));
}

function listChangedOperands(argv: readonly string[]): string[] {
  const [program, ...args] = argv[0] === 'git' ? argv.slice(1) : argv;
  const operands = args.filter((argument) => !/^-|^(?:''|"")$/.test(argument));
  switch (program) {
    case 'sed':
    case 'perl':
      if (!args.some((argument) => IN_PLACE_FLAG.test(argument))) return [];
      // The first operand is a script, and so is each one after `-e`.
      return operands.slice(1).filter((operand) => operand !== MENTION && args[args.indexOf(operand) - 1] !== '-e');
    case 'cp':
      return operands.slice(-1);
    case 'mv':
    case 'rm':
    case 'tee':
    case 'touch':
      return operands;
    default:
      return [];
  }
}
