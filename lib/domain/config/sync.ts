import * as z from 'zod';
import { stripCredentials } from '../../text/remote-url.ts';

export const syncSettings = {
  sync_remote: z
    .string()
    .min(1)
    .refine((url) => stripCredentials(url) === url, 'it contains a password; pass such a URL to `dream sync --remote`')
    .nullable()
    .default(null)
    .describe('The git remote through which the nightly run syncs the journals. `dream sync --remote` sets it.'),
  sync_projects: z
    .array(z.string().min(1))
    .nullable()
    .default(null)
    .describe('The only projects whose learnings are sent, or null for all. `dream sync --project` sets it.'),
};
