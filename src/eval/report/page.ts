import { readFileSync } from 'node:fs';
import { type Content, type Html, html, styleElement } from '../../html/html.ts';
import { BASE_STYLE } from '../../html/theme.ts';
import { count } from '../../text/strings.ts';
import { verdict } from '../../verify/evidence.ts';
import type { FixResult, Report } from '../results.ts';
import { barChart, intervalChart, PERCENT_AXIS } from './charts.ts';
import { isSignificant, type ReportComparison } from './compare.ts';
import { computeFigures } from './figures.ts';
import { comparedTasks, taskTable } from './task-table.ts';
import {
  describeComparison,
  listAmounts,
  listOmissions,
  listRates,
  percent,
  RESULT_LABELS,
  rateText,
  resultLabel,
} from './wording.ts';

const STYLE = BASE_STYLE + readFileSync(new URL('page.css', import.meta.url), 'utf8');
const SIDE_TONES = ['blue', 'amber'];
const SUBJECTS = { run: 'Solving tasks', review: 'Reviewing changes' };

/** A report as one HTML page that needs no other file. */
export function reportPage(report: Report): string {
  const finished = report.results.length + report.unusable.length;
  const unusable = report.unusable.map(({ id, reason }) => html`<li><code>${id}</code>: ${reason}</li>`);
  return page(
    `${SUBJECTS[report.kind]}: ${report.name}`,
    `${count(report.results.length, 'task')} · ${report.models.join(', ')}`,
    finished < report.tasks &&
      html`<p class="notice amber">Only ${finished} of ${count(report.tasks, 'task')} have finished. Run the command again to resume.</p>`,
    listOmissions(report).map((line) => html`<p class="notice grey">${line}</p>`),
    rates([report]),
    amounts([report]),
    report.kind === 'run' && verdicts(report.results),
    taskTable(report.results),
    unusable.length > 0 && card('Left out, since they cannot be graded here', html`<ul>${unusable}</ul>`),
  );
}

export function comparisonPage(comparison: ReportComparison): string {
  const { sides } = comparison;
  const legend = sides.map(
    ({ name, models }, side) =>
      html`<span class="side"><span class="badge ${SIDE_TONES[side]}">${name}</span> ${models.join(', ')}</span>`,
  );
  return page(
    `${SUBJECTS[sides[0].kind]}: ${sides[0].name} and ${sides[1].name}`,
    legend,
    html`<p class="notice ${isSignificant(comparison) ? 'green' : 'grey'}">${describeComparison(comparison)}</p>`,
    rates(sides),
    amounts(sides),
    comparedTasks(comparison),
  );
}

function page(title: string, about: Content, ...parts: Content[]): string {
  return String(html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>${title} · Patchproof</title>
${styleElement(STYLE)}
<main class="stack">
  <header class="stack tight"><h3>Patchproof evaluation</h3><h1>${title}</h1><p class="muted">${about}</p></header>
  ${parts}
</main>
</html>
`);
}

const card = (title: string, ...content: Content[]) =>
  html`<section class="card padded stack"><h2>${title}</h2>${content}</section>`;

/** Groups the figures of all sides by their name. */
function byName<T extends { name: string }>(sides: T[][]): [string, T[]][] {
  return [...Map.groupBy(sides.flat(), ({ name }) => name)];
}

function rates(sides: Report[]): Html {
  const rows = byName(sides.map((side) => listRates(computeFigures(side)))).map(([name, all]) => {
    const plots = all.map(({ rate, good }, side) => {
      const tone = sides.length > 1 ? (SIDE_TONES[side] ?? '') : good ? 'green' : 'red';
      return html`<p class="row"><span class="figure toned ${rate.count > 0 || sides.length > 1 ? tone : 'grey'}">${percent(rate.rate)}</span>
        <small>${rateText(rate)}</small></p>${intervalChart(rate, tone)}`;
    });
    return html`<div><p><b>${name}</b> <small>${all[0]?.meaning}</small></p><div class="plot">${plots}</div></div>`;
  });
  return html`<section class="card padded stack">${rows}<div class="plot"><span></span>${PERCENT_AXIS}</div></section>`;
}

function amounts(sides: Report[]): Html {
  const tiles = byName(sides.map((side) => listAmounts(computeFigures(side)))).map(([name, all]) => {
    const values = all.map(
      ({ value, detail }, side) =>
        html`<p class="figure ${sides.length > 1 && `toned ${SIDE_TONES[side]}`}">${value}</p><small>${detail}</small>`,
    );
    return html`<div class="card padded"><p class="muted">${name}</p>${values}</div>`;
  });
  return html`<section class="tiles">${tiles}</section>`;
}

/** A chart of how the upstream tests judged the changes with each verdict. */
function verdicts(results: FixResult[]): Content {
  if (results.length === 0) return false;
  const groups = Map.groupBy(results, ({ change }) => change?.verdict ?? 'no change');
  const scale = Math.max(...[...groups.values()].map(({ length }) => length));
  const barParts = (group: FixResult[]) =>
    Object.entries(RESULT_LABELS).map(([name, tone]) => {
      const value = group.filter((result) => resultLabel(result) === name).length;
      return { value, tone, label: `${name}: ${value}` };
    });
  const rows = [...verdict.options.toReversed(), 'no change' as const].map((name) => {
    const group = groups.get(name);
    return group && html`<p>${name} <span class="muted">${group.length}</span></p>${barChart(barParts(group), scale)}`;
  });
  const legend = barParts(results).map(
    ({ value, tone, label }) => value > 0 && html`<span class="badge ${tone}">${label}</span>`,
  );
  return card(
    "Patchproof's verdicts, by what the upstream tests said",
    html`<div class="plot narrow">${rows}</div><p class="row">${legend}</p>`,
  );
}
