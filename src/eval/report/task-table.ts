import { type Content, type Html, html } from '../../html/html.ts';
import { formatDuration } from '../../report/wording.ts';
import { keepEnds, oneLine } from '../../text/strings.ts';
import type { ReviewTaskResult, TaskResult } from '../results.ts';
import { barChart } from './charts.ts';
import type { ReportComparison } from './compare.ts';
import { dollars, explainResult, RESULT_LABELS, resultLabel } from './wording.ts';

const MAX_CHARACTERS = 20_000;

const badge = (result: TaskResult) =>
  html`<span class="badge ${RESULT_LABELS[resultLabel(result)]}">${resultLabel(result)}</span>`;

const table = (head: Html, rows: Html[]) =>
  html`<section class="card tasks"><table><thead><tr>${head}</tr></thead><tbody>${rows}</tbody></table></section>`;

/** A table with each task's result, cost and details. */
export function taskTable(results: TaskResult[]): Content {
  const maxUsd = Math.max(...results.map(({ usd }) => usd));
  const rows = results.map((result) => {
    const { title, usd, turns, durationMs } = result;
    const cost = { value: usd, tone: 'blue', label: dollars(usd) };
    return html`<tr>
      <td>${badge(result)}</td>
      <td class="task"><details>
        <summary>${oneLine(title, 140)} <small>${oneLine(explainResult(result), 200)}</small></summary>
        <pre>${keepEnds(resultDetail(result), MAX_CHARACTERS)}</pre>
      </details></td>
      <td class="number">${turns}</td><td class="number">${formatDuration(durationMs)}</td>
      <td class="number">${cost.label}</td><td class="bar">${barChart([cost], maxUsd, 8)}</td>
    </tr>`;
  });
  const numbers = ['Turns', 'Time', 'Cost'].map((name) => html`<th class="number">${name}</th>`);
  return rows.length > 0 && table(html`<th>Result</th><th class="task">Task</th>${numbers}<td class="bar"></td>`, rows);
}

/** A table of both sides' results for each task. The tasks on which they differ come first. */
export function comparedTasks({ sides, onlyFirst, onlySecond }: ReportComparison): Html {
  const byTask = Map.groupBy<string, TaskResult>([...sides[0].results, ...sides[1].results], ({ id }) => id);
  const rows = [...new Set([...onlyFirst, ...onlySecond, ...byTask.keys()])].map((id) => {
    const both = byTask.get(id) ?? [];
    const cells = both.map((result) => html`<td>${badge(result)}</td><td class="number">${dollars(result.usd)}</td>`);
    return html`<tr><td class="task">${oneLine(both[0]?.title ?? '', 140)}<br><small>${id}</small></td>${cells}</tr>`;
  });
  return table(
    html`<th class="task">Task</th>${sides.map(({ name }) => html`<th>${name}</th><th class="number">Cost</th>`)}`,
    rows,
  );
}

function resultDetail(result: TaskResult): string {
  const list = (title: string, lines: string[] = []) => lines.length > 0 && `${title}:\n  ${lines.join('\n  ')}`;
  const findings = ({ findings }: ReviewTaskResult) =>
    findings.map(
      ({ path, line, severity, title, reproduced }) =>
        `${path}:${line} (${severity}${reproduced ? ', reproduced' : ''}) ${title}`,
    );
  const parts =
    'solved' in result
      ? [
          result.reason,
          list('Still failing', result.change?.failToPass.failing.slice(0, 20)),
          list('Broken', result.change?.passToPass.failing.slice(0, 20)),
          list('Beyond the upstream fix', result.change?.filesBeyond),
          result.change?.patch.replace(/^index .*\n/gm, ''),
        ]
      : [list('On the bug', findings(result.reverted)), list('On the fix', findings(result.untouched))];
  return [result.id, ...parts].filter(Boolean).join('\n\n');
}
