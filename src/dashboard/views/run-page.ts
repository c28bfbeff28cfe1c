import type { Spend } from '../../agent/budget.ts';
import { type Content, type Html, html } from '../../html/html.ts';
import { formatDuration } from '../../report/wording.ts';
import { count } from '../../text/strings.ts';
import type { Viewer } from '../access.ts';
import { fullName, type ListedRun } from '../listed-run.ts';
import { runAddresses, runPath } from './addresses.ts';
import { actionButton, dollars, prose, STATES, stateBadge, sum, time, verdictBadge } from './components.ts';
import { layout } from './layout.ts';
import { needText } from './need.ts';
import { type History, timeline, toEvents } from './timeline.ts';

interface RunView extends History {
  viewer: Viewer;
  githubUrl: string;
  charges: Partial<Spend>[];
  retry: 'offered' | 'done' | 'none';
  /** The nearest runs on the same issue or pull request. A guest gets none. */
  neighbours: Partial<Record<'Before' | 'After', ListedRun>>;
}

/** A run's page: its state and actions, its figures, and its timeline. */
export function runPage(view: RunView): Html {
  const { run, viewer, githubUrl, retry, rounds } = view;
  const to = runAddresses(run.id, viewer);
  const events = toEvents(view, to);
  const repository = `${githubUrl}/${fullName(run.job.repository)}`;
  const outline = events.map(
    ({ id, at, title, tone, verdict }) =>
      at &&
      html`<li><a class="dot ${tone}" href="#${id}">${title}${verdict && html`<small>${verdict}</small>`}</a></li>`,
  );
  const outcome = events.find(({ verdict, folded }) => verdict && !folded);
  const neighbours = Object.entries(view.neighbours).map(
    ([side, other]) =>
      other &&
      html`<p><small>${side}</small> <a href="${runPath(other.id)}">${other.trigger}</a> ${stateBadge(other)}</p>`,
  );
  const pruned = run.endedAt && run.usd > 0 && rounds.length === 0;

  return layout(
    { title: run.title, viewer, section: 'Runs' },
    html`<main id="run" class="stack" ${(!run.endedAt || run.wait?.open) && 'data-live'}>
<div class="row spread">
  <div class="stack tight">
    <h1>${run.title}</h1>
    <p class="row">${stateBadge(run)}${verdictBadge(run)}
      <a href="${repository}${run.job.number > 0 && `/issues/${run.job.number}`}">${run.location}</a>
      ${run.pull && run.pull !== run.job.number && html`<span>→ <a href="${repository}/pull/${run.pull}">pull request #${run.pull}</a></span>`}
    </p>
  </div>
  <div>${[
    !run.endedAt && !run.stopping && actionButton(to('cancel'), 'Cancel run', viewer),
    retry === 'offered' && actionButton(to('retry'), 'Retry', viewer),
    retry === 'done' && html`<small>Retried as a new run</small>`,
  ]}</div>
</div>
${stateNotice(run, githubUrl)}
${outcome?.verdict && run.verdict === outcome.verdict && html`<p class="notice row spread ${outcome.tone}"><strong>${outcome.summary}</strong><a href="#${outcome.id}">Evidence</a></p>`}
<div id="history" class="run">
  <aside class="stack">
    <dl class="card padded facts">${facts(view)}</dl>
    ${pruned && html`<small>No transcript is stored. Those of old runs are deleted.</small>`}
    ${neighbours.some(Boolean) && html`<nav class="card padded stack tight" aria-label="Related runs">${neighbours}</nav>`}
    <nav class="card padded" aria-label="On this page"><ol class="bare outline">${outline}</ol></nav>
  </aside>
  ${timeline(events)}
</div>
</main>`,
  );
}

/** Says why a run is paused or stopped short, or what it waits for. */
function stateNotice(run: ListedRun, githubUrl: string): Content {
  const { state, reason, paused, dueAt, endedAt, wait } = run;
  if (wait) return wait.open && html`<p class="notice ${STATES[state]}">${needText(run, githubUrl)}</p>`;
  if (paused && dueAt)
    return html`<p class="notice amber">${prose(reason ?? '')} It is tried again at ${time(dueAt, 'clock')}.</p>`;
  return endedAt && reason && state !== 'done' && html`<p class="notice ${STATES[state]}">${prose(reason)}</p>`;
}

/** The run's time, cost and tokens, as the rows of a description list. */
function facts({ run, charges }: RunView): Content {
  const total = (key: Exclude<keyof Spend, 'estimated'>) => sum(charges.map((charge) => charge[key] ?? 0));
  const prompt = total('input') + total('cacheWrite') + total('cacheRead');
  const rows: Record<string, Content> = {
    Asked: time(run.createdAt, 'date'),
    Took: run.endedAt && formatDuration(Date.parse(run.endedAt) - Date.parse(run.createdAt)),
    Cost: `${dollars(run.usd)}${charges.some(({ estimated }) => estimated) ? ', at an assumed price' : ''}`,
    Model: total('turns') > 0 && count(total('turns'), 'call'),
    'Tokens in': prompt > 0 && prompt.toLocaleString('en'),
    'From cache': prompt > 0 && `${Math.round((100 * total('cacheRead')) / prompt)}%`,
    'Tokens out': prompt > 0 && total('output').toLocaleString('en'),
    Run: html`<code title="${run.id}">${run.id.slice(0, 8)}</code>`,
  };
  return Object.entries(rows).map(([name, value]) => value && html`<dt>${name}</dt><dd>${value}</dd>`);
}

/** One fragment of a run on a page of its own. The run's page takes `#fragment` from it. */
export function fragmentPage(run: ListedRun, viewer: Viewer, title: string, fragment: Content): Html {
  return layout(
    { title, viewer, section: 'Runs' },
    html`<main class="stack whole">
<p><a href="${runAddresses(run.id, viewer)()}">← ${run.title}</a></p>
<h1>${title}</h1>
<div id="fragment" class="card padded stack tight">${fragment}</div>
</main>`,
  );
}
