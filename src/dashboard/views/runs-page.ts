import { z } from 'zod';
import { type Html, html } from '../../html/html.ts';
import type { RunState } from '../../store/overview.ts';
import { verdict } from '../../verify/evidence.ts';
import type { Viewer } from '../access.ts';
import { fullName, type ListedRepository, type ListedRun } from '../listed-run.ts';
import type { Period } from '../period.ts';
import { address, HOME, runPath } from './addresses.ts';
import { dollars, prose, STATES, stateBadge, sum, time, titleCase, VERDICTS, verdictBadge } from './components.ts';
import { layout } from './layout.ts';
import { needText } from './need.ts';
import { trends } from './trends.ts';

const PERIODS = [7, 30, 90];

/** The states in each tab. Ignored runs have only their own, since most deliveries start nothing. */
export const LISTS = {
  all: (Object.keys(STATES) as RunState[]).filter((state) => state !== 'ignored'),
  active: ['queued', 'running'],
  waiting: ['parked'],
  stopped: ['partial', 'blocked', 'failed', 'out-of-budget'],
  ignored: ['ignored'],
} satisfies Record<string, RunState[]>;

const TAB_NAMES: Record<string, string> = { waiting: 'Waiting for you', stopped: 'Stopped short' };

/** The page's query string. An invalid value counts as not given, so an old bookmark still shows the runs. */
export const runsQuery = z.object({
  show: z
    .enum(Object.keys(LISTS) as (keyof typeof LISTS)[])
    .optional()
    .catch(undefined),
  repository: z.coerce.number().int().positive().optional().catch(undefined),
  verdict: verdict.optional().catch(undefined),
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
  /** How many runs wait for a maintainer. */
  waiting: number;
  period: Period;
  githubUrl: string;
}

/** The dashboard's first page: the charts, and the list of runs. */
export function runsPage({ viewer, query, repositories, runs, hasOlder, waiting, period, githubUrl }: RunsView): Html {
  const { show = 'all', repository, days = DEFAULT_DAYS, before } = query;
  const to = (change: Record<string, string | undefined>) => address(HOME, { ...query, before: undefined, ...change });
  const option = (value: number, text: string, chosen?: number) =>
    html`<option value="${value}" ${value === chosen && 'selected'}>${text}</option>`;
  const tabs = Object.keys(LISTS).map(
    (name) =>
      html`<a href="${to({ show: name })}" aria-current="${name === show ? 'page' : 'false'}">${TAB_NAMES[name] ?? titleCase(name)}${name === 'waiting' && waiting > 0 && ` (${waiting})`}</a>`,
  );
  const verdicts = Object.entries(VERDICTS).map(([name, tone]) => {
    const total = sum(period.verdicts.flatMap((day) => (day.verdict === name ? day.runs : [])));
    const isChosen = name === query.verdict;
    return html`<a class="dot ${tone}" href="${to({ verdict: isChosen ? undefined : name })}" aria-current="${isChosen ? 'page' : 'false'}">${titleCase(name)} ${total}</a>`;
  });
  const nothing =
    repositories.length === 0
      ? html`No runs yet. Label an issue <code>agent</code>, or open a pull request.`
      : show === 'waiting'
        ? 'Nothing is waiting for you.'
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
    ${query.verdict && html`<input type="hidden" name="verdict" value="${query.verdict}">`}
    <select name="repository" aria-label="Repository"><option value="">All repositories</option>${repositories.map((one) => option(one.id, fullName(one), repository))}</select>
    <select name="days" aria-label="Period of the charts">${PERIODS.map((length) => option(length, `${length} days`, days))}</select>
    <button>Show</button>
  </form>
</div>
<div id="overview" class="stack" data-live>
${trends(period)}
<section id="runs" class="card" aria-label="List of runs">
  <div class="row spread">
    <nav class="row tabs" aria-label="Which runs">${tabs}</nav>
    <nav class="row tabs" aria-label="Verdicts in the last ${days} days">${verdicts}</nav>
  </div>
  ${runs.length > 0 ? table(runs, githubUrl) : html`<p class="empty">${nothing}</p>`}
  ${paging.some(Boolean) && html`<nav class="row spread foot" aria-label="Pages">${paging}</nav>`}
</section>
</div>
</main>`,
  );
}

function table(runs: ListedRun[], githubUrl: string): Html {
  const note = (run: ListedRun) => {
    const text = run.wait ? needText(run, githubUrl) : run.state !== 'done' && run.reason && prose(run.reason);
    return text && html`<p class="note">${text}</p>`;
  };
  const rows = runs.map(
    (run) => html`<tr id="run-${run.id}">
  <td><a href="${runPath(run.id)}">${run.title}</a><small>${run.location} · ${run.trigger} · ${run.job.sender}</small>${note(run)}</td>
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
