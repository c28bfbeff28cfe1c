import { readFileSync } from 'node:fs';
import { parse } from 'yaml';
import { z } from 'zod';

const manifest = z.looseObject({
  default_events: z.array(z.string()),
  default_permissions: z.record(z.string(), z.string()),
});
export type Manifest = z.infer<typeof manifest>;

/** What the App needs of GitHub. */
export function readManifest(): Manifest {
  return manifest.parse(parse(readFileSync(new URL('../../../app.yml', import.meta.url), 'utf8')));
}
