import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';

const read = (name: string) => readFileSync(new URL(`assets/${name}`, import.meta.url), 'utf8');

/** Colours, type, cards, tables and forms: what every page of Patchproof shares. */
export const BASE_STYLE = read('base.css');

/** The address changes with the content, so a browser may keep an asset for good. */
function asset(name: string, type: string, body: string) {
  const path = `/dashboard/assets/${name}`;
  return { path, type, body, url: `${path}?${createHash('sha256').update(body).digest('hex').slice(0, 12)}` };
}

export const ASSETS = {
  style: asset('style.css', 'text/css', BASE_STYLE + read('overview.css') + read('run.css')),
  script: asset('live.js', 'text/javascript', read('live.js')),
  icon: asset('icon.svg', 'image/svg+xml', read('icon.svg')),
};
