import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { eraseData } from '../../lib/pipeline/erase.ts';
import { runSync } from '../../lib/pipeline/sync.ts';
import { toProposalTarget } from '../../lib/domain/proposal.ts';
import { planErasure } from '../../lib/operations/plan-erasure.ts';
import { listLearnings } from '../../lib/operations/search.ts';
import { applyProposal, checkPreconditions } from '../../lib/proposals/applier.ts';
import { runTransaction } from '../../lib/learnings/transact.ts';
import { openStore } from '../../lib/learnings/store.ts';
import { createTestProposal } from '../support/builders.ts';
import { createSandbox, readDirectoryFiles, createTempDirectory } from '../support/sandbox.ts';

export function createMachine(remote?) {
  const sandbox = createSandbox();
  return {
    ...sandbox,
    sync: () => runSync(sandbox.context(), remote, false),
    store: () => openStore(sandbox.context()),
    listAll: () => listLearnings(sandbox.context(), { all: true }),
    readAllFiles: () => Object.values(readDirectoryFiles(sandbox.root)).join('\n'),
    forget: async (subject) => eraseData(sandbox.context(), await planErasure(sandbox.context(), subject)),
    /** Applies a draft as the integrate step would, and returns the id of the first learning that it changed. */
    applyDraft: ({ on = [], ...fields }, effectiveAt?) =>
      runTransaction(sandbox.context(), (writer) => {
        const proposal = createTestProposal({
          ...fields,
          targets: on.map((id) => toProposalTarget(writer.store.getHead(id))),
        });
        if (checkPreconditions(writer.store, proposal) || writer.store.getDecision(proposal.id)) return null;
        return applyProposal(writer, proposal, { actor: 'auto', batch: proposal.id, effectiveAt }).body.changes[0].id;
      }),
  };
}

/** Homes that share one bare repository on this disk. */
export function createMachines(count) {
  const root = createTempDirectory();
  const remote = join(root, 'remote.git');
  const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com'];
  const git = (...args) =>
    execFileSync('git', [...identity, ...args], {
      cwd: root,
      env: { PATH: process.env.PATH, HOME: root },
      encoding: 'utf8',
      stdio: 'pipe',
    });
  git('init', '--bare', remote);
  const machines = Array.from({ length: count }, () => createMachine(remote));
  return {
    remote,
    machines,
    git: (...args) => git('-C', remote, ...args),
    readRemoteLog: () => git('-C', remote, 'log', '--all', '-p'),
    /** Two rounds give every machine all transactions. */
    syncAll: async () => {
      for (const machine of [...machines, ...machines.slice(0, -1)]) await machine.sync();
    },
    /** Commits `change` to the remote branch from a separate clone. */
    editRemote: (change) => {
      const clone = createTempDirectory();
      git('clone', '--branch', 'dreaming-store', remote, clone);
      change(clone);
      for (const args of [['add', '--all'], ['commit', '-m', 'By hand'], ['push']]) git('-C', clone, ...args);
    },
  };
}
