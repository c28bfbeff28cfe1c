import { readFileSync } from 'node:fs';

const read = (name: string) => readFileSync(new URL(name, import.meta.url), 'utf8');

/** The colours, type, cards, tables and forms that the dashboard, the set-up pages and evaluation reports share. */
export const BASE_STYLE = read('base.css');

export const ICON_SVG = read('icon.svg');
