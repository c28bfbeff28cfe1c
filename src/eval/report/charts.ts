import { type Html, html } from '../../html/html.ts';
import type { Rate } from './statistics.ts';
import { percent, rateText } from './wording.ts';

/** A position as a percentage of the chart's width, so that the chart fits any screen without being stretched. */
const at = (share: number) => `${(share * 100).toFixed(2)}%`;
const QUARTERS = [0, 0.25, 0.5, 0.75, 1];

/** A rate as a dot on a scale from 0 to 100%, within the band of its interval. */
export function intervalChart(rate: Rate, tone: string): Html {
  const grid = QUARTERS.map((x) => html`<line class="grid" x1="${at(x)}" x2="${at(x)}" y1="0" y2="28"/>`);
  const marks =
    rate.rate !== null &&
    html`<rect class="band" x="${at(rate.low)}" width="${at(rate.high - rate.low)}" y="8" height="12" rx="3"/>
      <circle cx="${at(rate.rate)}" cy="14" r="6"/>`;
  return html`<svg class="${tone}" height="28" role="img" aria-label="${rateText(rate)}">${grid}${marks}</svg>`;
}

export const PERCENT_AXIS = html`<div class="axis muted" aria-hidden="true">${QUARTERS.map((x) => html`<span>${percent(x)}</span>`)}</div>`;

/** A stacked bar, in which a total of `scale` fills the width. */
export function barChart(parts: { value: number; tone: string; label: string }[], scale: number, height = 18): Html {
  const shown = parts.filter(({ value }) => value > 0);
  const bars = shown.map(({ value, tone, label }, index) => {
    const start = shown.slice(0, index).reduce((sum, part) => sum + part.value, 0);
    return html`<rect class="${tone}" x="${at(start / scale)}" width="${at(value / scale)}" height="${height}" rx="3"><title>${label}</title></rect>`;
  });
  return html`<svg height="${height}" role="img" aria-label="${shown.map(({ label }) => label).join(', ')}">${bars}</svg>`;
}
