import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { BASE_STYLE, ICON_SVG } from '../html/theme.ts';

const read = (name: string) => readFileSync(new URL(`assets/${name}`, import.meta.url), 'utf8');

function asset(name: string, type: string, body: string) {
  const path = `/dashboard/assets/${name}`;
  return { path, type, body, url: `${path}?${createHash('sha256').update(body).digest('hex').slice(0, 12)}` };
}

/** The dashboard's static files. Each `url` holds a hash of the content, so a browser may cache it for good. */
export const ASSETS = {
  style: asset('style.css', 'text/css', BASE_STYLE + read('overview.css') + read('run.css')),
  script: asset('live.js', 'text/javascript', read('live.js')),
  icon: asset('icon.svg', 'image/svg+xml', ICON_SVG),
};
