import * as z from 'zod';
import { getInstallationPath } from '../agents/profiles.ts';
import { AGENTS } from '../agents/registry.ts';
import { readJson, writeJson } from '../base/json.ts';
import type { HomePaths } from '../base/paths.ts';
import { timeSchema } from '../domain/primitives.ts';

const agentIdSchema = z.enum(AGENTS.map(({ id }) => id));
const installationSchema = z.object({
  /** The time of the first `dream setup`. */
  set_up_at: timeSchema.nullable().default(null),
  hooks: z
    .array(
      z.object({
        agent: agentIdSchema,
        file: z.string(),
        /** Setup created the file, so uninstalling may delete it. */
        created: z.boolean(),
      }),
    )
    .default([]),
  /** The profiles that have the MCP server. `directory` is the value of the agent's `directoryVariable`, if set. */
  mcp: z.array(z.object({ agent: agentIdSchema, directory: z.string().nullable() })).default([]),
  schedule: z
    .object({ scheduler: z.enum(['launchd', 'systemd', 'cron']), time: z.string(), files: z.array(z.string()) })
    .nullable()
    .default(null),
});
/** The hooks, MCP entries and schedule that Dreaming has installed outside its home. */
export type Installation = z.infer<typeof installationSchema>;

export function readInstallation(home: HomePaths): Installation {
  const fix = 'Delete it, then run `dream setup`.';
  return readJson(getInstallationPath(home), installationSchema, fix) ?? installationSchema.parse({});
}

export function updateInstallation(home: HomePaths, changes: Partial<Installation>): void {
  writeJson(getInstallationPath(home), { ...readInstallation(home), ...changes });
}
