import type { HookAdapter } from './agent.ts';

/**
 * Loads the adapter by directory name, because `registry.ts` imports the readers and zod. esbuild expands the template
 * and bundles every matching file.
 */
export async function loadHookAdapter(agentId = 'claude'): Promise<HookAdapter> {
  const module = (await import(`./${agentId}/hook-adapter.ts`)) as { hookAdapter: HookAdapter };
  return module.hookAdapter;
}
