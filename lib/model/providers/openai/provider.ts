import { formatUrl } from '../../credentials.ts';
import type { Provider } from '../provider.ts';
import { isSelfHosted, type OpenaiCredentials, resolveOpenaiCredentials } from './credentials.ts';

interface OpenaiDestination extends OpenaiCredentials {
  backend: 'openai';
  /** The variable or file that holds the key. */
  source: string;
}

export const OPENAI_PROVIDER: Provider<OpenaiDestination> = {
  resolveDestination(context) {
    const resolved = resolveOpenaiCredentials(context);
    return 'code' in resolved ? { backend: 'none', problem: resolved } : { backend: 'openai', ...resolved };
  },

  summarizeDestination({ key, baseUrl, source }) {
    const base_url = formatUrl(baseUrl);
    const keyText = key === null ? 'no key' : `the key in ${source}`;
    return { base_url, description: `redacted excerpts and learnings go to ${base_url}, with ${keyText}` };
  },

  isPriceOptional: isSelfHosted,

  async createCaller(context, destination) {
    const { createMeteredCaller } = await import('../../caller.ts');
    const { createOpenaiBackend } = await import('./backend.ts');
    return createMeteredCaller(context, createOpenaiBackend(context, destination));
  },
};
