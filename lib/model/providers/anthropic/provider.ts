import { formatUrl, resolveCredentials, type SourcedCredentials } from '../../credentials.ts';
import type { Provider } from '../provider.ts';

interface ApiDestination extends SourcedCredentials {
  backend: 'api';
}

export const ANTHROPIC_PROVIDER: Provider<ApiDestination> = {
  resolveDestination(context) {
    const resolved = resolveCredentials(context);
    return resolved.ok ? { backend: 'api', ...resolved.credentials } : { backend: 'none', problem: resolved.problem };
  },

  summarizeDestination(destination, home) {
    const base_url = formatUrl(destination.baseUrl);
    const source = destination.source === 'environment' ? 'ANTHROPIC_API_KEY' : home.env;
    return { base_url, description: `redacted excerpts and learnings go to ${base_url}, with the key in ${source}` };
  },

  async createCaller(context, destination) {
    const { createMeteredCaller } = await import('../../caller.ts');
    const { createApiBackend, createApiClient } = await import('./client.ts');
    const { createBatchingCaller } = await import('./batches.ts');
    const client = createApiClient(context, destination);
    return createBatchingCaller(context, client, createMeteredCaller(context, createApiBackend(client)));
  },
};
