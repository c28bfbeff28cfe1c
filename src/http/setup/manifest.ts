import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { z } from 'zod';
import { PACKAGE_ROOT } from '../../config/package.ts';
import { WEBHOOK_PATH } from '../webhooks.ts';

const manifest = z.looseObject({
  default_events: z.array(z.string()),
  default_permissions: z.record(z.string(), z.string()),
});
export type Manifest = z.infer<typeof manifest>;

/** The permissions and events that the App needs, from app.yml. */
export function readManifest(): Manifest {
  return manifest.parse(parse(readFileSync(join(PACKAGE_ROOT, 'app.yml'), 'utf8')));
}

/** The URL to which GitHub is to post. `publicUrl` may already end in the webhook's path. */
export function toWebhookUrl(publicUrl: string): string {
  const url = publicUrl.replace(/\/+$/, '');
  return url.endsWith(WEBHOOK_PATH) ? url : url + WEBHOOK_PATH;
}
