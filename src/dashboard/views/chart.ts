import { type Html, html } from '../../html/html.ts';
import { sum, type Tone } from './components.ts';

interface Chart {
  title: string;
  /** The period in one figure, and what that figure is. */
  figure: string;
  caption: string;
  days: string[];
  /** Stacked from the bottom, with a value for each day. */
  series: { name: string; tone: Tone; values: number[] }[];
  format(value: number): string;
  /** The lowest value for the top of the axis. */
  minTop: number;
}

const percent = (share: number) => `${(share * 100).toFixed(2)}%`;
const dayName = (day: string) =>
  new Date(day).toLocaleDateString('en', { month: 'short', day: 'numeric', timeZone: 'UTC' });

/** A round number at or above `value` whose half is round too. */
function roundUp(value: number): number {
  const power = 10 ** Math.floor(Math.log10(value));
  return ([1, 2, 4, 6, 8].find((step) => step * power >= value) ?? 10) * power;
}

/** A column chart with one column a day. Lengths are percentages and there is no viewBox, so text keeps its size. */
export function chart({ title, figure, caption, days, series, format, minTop }: Chart): Html {
  const rows = days.map((day, index) => ({
    day: dayName(day),
    values: series.map(({ values }) => values[index] ?? 0),
  }));
  const top = roundUp(Math.max(minTop, ...rows.map(({ values }) => sum(values))));
  const slot = 1 / days.length;

  const grid = [0, 0.5, 1].map((share) => {
    const y = percent(1 - share);
    const label = format(top * share).replace(/\.00$/, '');
    return html`<line x2="100%" y1="${y}" y2="${y}"/><text x="-8" y="${y}" dy="4" text-anchor="end">${label}</text>`;
  });
  const columns = rows.map(({ day, values }, index) => {
    const parts = series.flatMap(({ name, tone }, layer) => {
      const value = values[layer];
      if (!value) return [];
      const y = percent(1 - sum(values.slice(0, layer + 1)) / top);
      const bar = html`<rect class="${tone}" x="${percent((index + 0.15) * slot)}" width="${percent(0.7 * slot)}" y="${y}" height="${percent(value / top)}" rx="1"/>`;
      return { bar, text: `${name} ${format(value)}` };
    });
    const tip = `${day}: ${parts.map(({ text }) => text).join(', ') || 'nothing'}`;
    return html`<g><title>${tip}</title><rect class="day" x="${percent(index * slot)}" width="${percent(slot)}" height="100%"/>${parts.map(({ bar }) => bar)}</g>`;
  });
  const table = rows
    .filter(({ values }) => sum(values) > 0)
    .map(
      ({ day, values }) =>
        html`<tr><th scope="row">${day}</th>${values.map((value) => html`<td class="number">${format(value)}</td>`)}</tr>`,
    );

  return html`<section class="card padded chart">
  <h2>${title}</h2>
  <p><strong>${figure}</strong> <small>${caption}</small></p>
  <svg role="img" aria-label="${title} by day; the table that follows has the figures">${grid}${columns}
    <text y="100%" dy="18">${rows[0]?.day}</text><text x="100%" y="100%" dy="18" text-anchor="end">${rows.at(-1)?.day}</text>
  </svg>
  <ul class="row bare legend">${series.map(({ name, tone }) => html`<li class="dot ${tone}">${name}</li>`)}</ul>
  <details><summary>As a table</summary><table>
    <thead><tr><th scope="col">Day (UTC)</th>${series.map(({ name }) => html`<th scope="col" class="number">${name}</th>`)}</tr></thead>
    <tbody>${table}</tbody>
  </table></details>
</section>`;
}
