import { type Html, html } from '../../html/html.ts';
import type { MemoryEntry } from '../../memory/entry.ts';
import { count } from '../../text/strings.ts';
import type { Viewer } from '../access.ts';
import { fullName, type ListedRepository } from '../listed-run.ts';
import { badge, prose, type Tone, titleCase } from './components.ts';
import { layout } from './layout.ts';

const TONES: Record<string, Tone> = { note: 'blue', pitfall: 'amber', pattern: 'purple', file: 'teal' };

interface RepositoryMemory {
  repository: ListedRepository;
  entries: MemoryEntry[];
}

export function memoryPage(viewer: Viewer, githubUrl: string, groups: RepositoryMemory[]): Html {
  const cards = groups.map(({ repository, entries }) => {
    const issues = `${githubUrl}/${fullName(repository)}/issues`;
    return html`<section class="card">
  <h2 class="padded">${fullName(repository)} <small>${count(entries.length, 'entry', 'entries')}</small></h2>
  <ul class="bare entries">${entries.map((entry) => entryItem(entry, issues))}</ul>
</section>`;
  });
  return layout(
    { title: 'Memory', viewer, section: 'Memory' },
    html`<main class="stack">
<h1>Memory</h1>
<p class="muted">What was learned from merged work and maintainers' comments. An entry expires when a file that it rests on changes.
To remove one, comment <code>/agent forget ID</code> in its repository.</p>
${cards.length > 0 ? cards : html`<p class="card empty">Nothing yet. Comment <code>/agent remember TEXT</code>, or merge one of the App's pull requests.</p>`}
</main>`,
  );
}

function entryItem({ id, kind, text, source, files }: MemoryEntry, issues: string): Html {
  const paths = files.map(({ path }) => html` <code class="path">${path}</code>`);
  return html`<li>${badge(TONES[kind] ?? 'grey', titleCase(kind))}<div class="stack tight">
  <p>${prose(text)}</p>
  <small><code>${id}</code> · from <a href="${issues}/${source.number}">#${source.number}</a>${source.by && ` by ${source.by}`}${files.length > 0 && html` · rests on${paths}`}</small>
</div></li>`;
}
