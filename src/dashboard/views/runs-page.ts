import { z } from 'zod';
import { type Html, html } from '../../html/html.ts';
import type { RunState } from '../../store/overview.ts';
import type { Viewer } from '../access.ts';
import { fullName, type ListedRepository, type ListedRun } from '../listed-run.ts';
import type { Period } from '../period.ts';
import { address, HOME, runPath } from './addresses.ts';
import { dollars, STATES, stateBadge, time, titleCase, verdictBadge } from './components.ts';
import { layout } from './layout.ts';
import { trends } from './trends.ts';

const PERIODS = [7, 30, 90];

/** The states in each tab. Ignored runs have only their own, since most deliveries start nothing. */
export const LISTS = {
  all: (Object.keys(STATES) as RunState[]).filter((state) => state !== 'ignored'),
  active: ['queued', 'running'],
  stopped: ['parked', 'partial', 'blocked', 'failed', 'out-of-budget'],
  ignored: ['ignored'],
} satisfies Record<string, RunState[]>;

/** The page's query string. An invalid value counts as not given, so an old bookmark still shows the runs. */
export const runsQuery = z.object({
  show: z
    .enum(Object.keys(LISTS) as (keyof typeof LISTS)[])
    .optional()
    .catch(undefined),
  repository: z.coerce.number().int().positive().optional().catch(undefined),
  days: z.coerce.number().pipe(z.literal(PERIODS)).optional().catch(undefined),
  before: z.uuid().optional().catch(undefined),
});
export const DEFAULT_DAYS = 30;

interface RunsView {
  viewer: Viewer;
  query: z.infer<typeof runsQuery>;
  repositories: ListedRepository[];
  runs: ListedRun[];
  hasOlder: boolean;
  /** Absent in a live update, which replaces only the list. */
  period?: Period;
}

/** The dashboard's first page: the charts, and the list of runs. */
export function runsPage({ viewer, query, repositories, runs, hasOlder, period }: RunsView): Html {
  const { show = 'all', repository, days = DEFAULT_DAYS, before } = query;
  const to = (change: Record<string, string | undefined>) => address(HOME, { ...query, before: undefined, ...change });
  const option = (value: number, text: string, chosen?: number) =>
    html`<option value="${value}" ${value === chosen && 'selected'}>${text}</option>`;
  const tabs = Object.keys(LISTS).map(
    (name) =>
      html`<a href="${to({ show: name })}" aria-current="${name === show ? 'page' : 'false'}">${name === 'stopped' ? 'Stopped short' : titleCase(name)}</a>`,
  );
  const nothing =
    repositories.length === 0
      ? html`No runs yet. Label an issue <code>agent</code>, or open a pull request.`
      : 'No such runs.';
  const paging = [
    before && html`<a href="${to({})}">Newest runs</a>`,
    hasOlder && html`<a href="${to({ before: runs.at(-1)?.id })}">Older runs</a>`,
  ];

  return layout(
    { title: 'Runs', viewer, section: 'Runs' },
    html`<main class="stack">
<div class="row spread">
  <h1>Runs</h1>
  <form class="row" action="${HOME}">
    <input type="hidden" name="show" value="${show}">
    <select name="repository" aria-label="Repository"><option value="">All repositories</option>${repositories.map((one) => option(one.id, fullName(one), repository))}</select>
    <select name="days" aria-label="Period of the charts">${PERIODS.map((length) => option(length, `${length} days`, days))}</select>
    <button>Show</button>
  </form>
</div>
${period && trends(period)}
<section id="runs" class="card" aria-label="List of runs" data-live>
  <nav class="row tabs" aria-label="Which runs">${tabs}</nav>
  ${runs.length > 0 ? table(runs) : html`<p class="empty">${nothing}</p>`}
  ${paging.some(Boolean) && html`<nav class="row spread foot" aria-label="Pages">${paging}</nav>`}
</section>
</main>`,
  );
}

function table(runs: ListedRun[]): Html {
  const rows = runs.map(
    (run) => html`<tr id="run-${run.id}">
  <td><a href="${runPath(run.id)}">${run.title}</a><small>${run.location} · ${run.trigger} · ${run.job.sender}</small></td>
  <td>${stateBadge(run)}</td>
  <td>${verdictBadge(run)}</td>
  <td class="number">${run.usd > 0 && dollars(run.usd)}</td>
  <td class="number muted">${time(run.createdAt, 'ago')}</td>
</tr>`,
  );
  return html`<table class="runs">
<thead><tr><th scope="col">Run</th><th scope="col">State</th><th scope="col">Verdict</th><th scope="col" class="number">Cost</th><th scope="col" class="number">Asked</th></tr></thead>
<tbody>${rows}</tbody>
</table>`;
}
