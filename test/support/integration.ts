import { runStep } from '../../lib/pipeline/step.ts';
import { saveProposals } from '../../lib/proposals/storage.ts';
import { openStore } from '../../lib/learnings/store.ts';
import { createTestProposal, createQuote, seedLearnings } from './builders.ts';
import { createSandbox } from './sandbox.ts';

/** Creates one agent-authored quote for each of `sessions`. */
export function createInferredQuotes(...sessions) {
  return sessions.map((session) =>
    createQuote(session, { kind: 'conclusion', own_words: false, text: `seen in ${session}` }),
  );
}

/** Creates a sandbox in active mode whose proposals bypass the finalizer. */
export function createIntegrationSandbox(settings = {}) {
  const sandbox = createSandbox({ optimistic_integration: { enabled: 'active', ...settings } });
  const getStore = () => openStore(sandbox.context());
  const runNamedStep = (name) => runStep(name, sandbox.stepContext());
  const saveDrafts = (...drafts) =>
    saveProposals(
      sandbox.home,
      drafts.map((fields) => createTestProposal(fields, sandbox.env.DREAM_NOW)),
    );
  return Object.assign(sandbox, {
    getStore,
    runStep: runNamedStep,
    saveDrafts,
    seedLearnings: (...learnings) => seedLearnings(sandbox.context(), learnings),
    listLiveContents: () =>
      getStore()
        .listLive(sandbox.context().config)
        .map(({ content }) => content)
        .sort(),
    listAnomalyReasons: () => getStore().transactions.flatMap(({ anomaly }) => anomaly?.reason ?? []),
    /** Returns `applied` or the denial reason for each draft. */
    async integrateDrafts(...drafts) {
      const proposals = saveDrafts(...drafts);
      const outcome = await runNamedStep('integrate');
      if (outcome.status === 'failed') throw new Error(outcome.problems[0].message);
      const currentStore = getStore();
      return proposals.map(
        ({ id }) => currentStore.getDecision(id)?.reason ?? currentStore.getDecision(id)?.fate ?? 'pending',
      );
    },
  });
}
