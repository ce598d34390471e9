import type { Command, SyntaxNode } from 'unbash';

const MAX_DEPTH = 40;

/** The commands that must have run and succeeded if `node` exited with status 0. */
export function findDecisiveCommands(node: SyntaxNode | undefined, pipefail = false, depth = 0): Command[] {
  if (!node || depth > MAX_DEPTH) return [];
  const searchChild = (child: SyntaxNode | undefined): Command[] => findDecisiveCommands(child, pipefail, depth + 1);
  switch (node.type) {
    case 'Command':
      return [node];
    case 'Script':
      return node.errors?.length ? [] : searchChild(node.commands.at(-1));
    case 'CompoundList':
      return searchChild(node.commands.at(-1));
    case 'Statement':
      return node.background ? [] : searchChild(node.command);
    case 'AndOr': {
      // Neither operand of the last `||` has to succeed, nor anything before it.
      const lastOrIndex = node.operators.lastIndexOf('||');
      return node.commands.slice(lastOrIndex < 0 ? 0 : lastOrIndex + 2).flatMap(searchChild);
    }
    case 'Pipeline':
      if (node.prefixes.some(({ type }) => type === 'Negation')) return [];
      return node.commands.slice(pipefail ? 0 : -1).flatMap(searchChild);
    case 'Redirected':
      return searchChild(node.command);
    case 'Subshell':
    case 'BraceGroup':
      return searchChild(node.body);
    default:
      return [];
  }
}
