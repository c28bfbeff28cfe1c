import { type Content, type Html, html } from '../../html/html.ts';
import type { RunState } from '../../store/overview.ts';
import type { Verdict } from '../../verify/evidence.ts';
import type { Viewer } from '../access.ts';
import type { ListedRun } from '../listed-run.ts';

/** A colour, as the name of its CSS class. */
export type Tone = 'green' | 'teal' | 'blue' | 'purple' | 'amber' | 'red' | 'grey';

/** The colour of each state. Green is left to verdicts, since a run can be done although its change failed. */
export const STATES: Record<RunState, Tone> = {
  queued: 'grey',
  running: 'blue',
  done: 'grey',
  partial: 'amber',
  parked: 'purple',
  blocked: 'amber',
  failed: 'red',
  cancelled: 'grey',
  'out-of-budget': 'amber',
  ignored: 'grey',
};

/** The colour of each verdict. */
export const VERDICTS: Record<Verdict, Tone> = {
  proven: 'green',
  passed: 'teal',
  flagged: 'amber',
  unverified: 'grey',
  failed: 'red',
};

export const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);

export const titleCase = (name: string) => name.charAt(0).toUpperCase() + name.slice(1).replaceAll('-', ' ');

/** A run's state as people read it, and its colour. */
export function shownState({ state, stopping, paused, wait }: ListedRun): { label: string; tone: Tone } {
  if (stopping || paused) return { label: stopping ? 'Stopping' : 'Paused', tone: 'amber' };
  if (wait) return wait.open ? { label: 'Waiting for you', tone: STATES.parked } : { label: wait.label, tone: 'grey' };
  return { label: titleCase(state), tone: STATES[state] };
}

export const badge = (tone: Tone, text: string) => html`<span class="badge ${tone}">${text}</span>`;

/** A run's verdict, unless an open blocker overrides it. */
export function verdictBadge({ verdict, blockers }: ListedRun): Content {
  if (blockers > 0) return badge('red', 'Blocker open');
  return verdict && badge(VERDICTS[verdict as Verdict] ?? 'grey', titleCase(verdict));
}

export function stateBadge(run: ListedRun): Html {
  const { label, tone } = shownState(run);
  return html`<span class="badge dot ${tone} ${run.state === 'running' && 'busy'}">${label}</span>`;
}

export function dollars(usd: number): string {
  return usd > 0 && usd < 0.005 ? '<$0.01' : usd.toLocaleString('en', { style: 'currency', currency: 'USD' });
}

/** A time in UTC, which the page's script then shows in the reader's time zone. */
export function time(iso: string, as: 'clock' | 'date' | 'ago'): Html {
  const text = as === 'clock' ? iso.slice(11, 19) : iso.slice(0, 16).replace('T', ' ');
  return html`<time datetime="${iso}" title="${iso}" data-as="${as}">${text} UTC</time>`;
}

/** Text that a person or the model wrote. Only Markdown's code spans are rendered, so it cannot forge a link. */
export function prose(text: string): Html {
  const parts = text.trim().split(/(?<!`)`([^`\n]+)`(?!`)/);
  return html`<span class="prose">${parts.map((part, index) => (index % 2 ? html`<code>${part}</code>` : part))}</span>`;
}

/** Preformatted text, such as a command's output. */
export const output = (text: string) => html`<pre class="output" tabindex="0">
${text.trimEnd() || '(nothing)'}</pre>`;

/** A titled list, or nothing if it is empty. */
export function section<T>(title: string, items: readonly T[], render: (item: T) => Content): Content {
  const list = items.map((item) => html`<li>${render(item)}</li>`);
  return items.length > 0 && html`<section class="stack tight"><h3>${title}</h3><ul>${list}</ul></section>`;
}

/** A line that loads its fragment from `url` when it is opened, and again whenever `state` changes. */
export function lazyLine(
  summary: Content,
  url: string,
  { tone = 'grey' as Tone, state = '', open = false } = {},
): Html {
  return html`<details class="line ${tone}" data-fragment="${url}" data-state="${state}" ${open && 'open'}><summary>${summary}</summary><div class="stack tight"><a href="${url}">Open</a></div></details>`;
}

/** A button that posts to `url`. Only the operator gets one. */
export function actionButton(url: string, label: string, viewer: Viewer): Content {
  if (viewer.kind !== 'operator') return undefined;
  return html`<form method="post" action="${url}"><input type="hidden" name="csrf" value="${viewer.csrfToken}"><button>${label}</button></form>`;
}
