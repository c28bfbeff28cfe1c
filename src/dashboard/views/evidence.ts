import { type Content, type Html, html } from '../../html/html.ts';
import type { Flag } from '../../policy/flag.ts';
import * as say from '../../report/wording.ts';
import type { Review } from '../../review/record.ts';
import { count } from '../../text/strings.ts';
import { type CheckRun, diffKey, type Evidence } from '../../verify/evidence.ts';
import type { Addresses } from './addresses.ts';
import { lazyLine, prose, section, sum, VERDICTS } from './components.ts';

type Test = Evidence['tests']['broken'][number];

const MAX_ITEMS = 100;

/** The colour of the evidence's headline. */
export const headlineTone = ({ verdict }: Evidence, review?: Review) =>
  say.hasBlocker(review) ? 'red' : VERDICTS[verdict];

/**
 * The evidence in full. `logs` are the keys of the logs that this run has stored: a cached result's output belongs to
 * the run that made it. A small diff is shown open if the evidence `isFinal`.
 */
export function evidenceView(
  evidence: Evidence,
  review: Review | undefined,
  logs: Set<string>,
  to: Addresses,
  isFinal: boolean,
): Html {
  const { tests, flags, notes, criteria, changes, runs, base, head, accepted = [], approval } = evidence;
  const total = (key: 'added' | 'removed') => sum(changes.map((change) => change[key]));
  const size = html`<b>diff</b><span class="words">${count(changes.length, 'file')}</span><small>+${total('added')} −${total('removed')}</small>`;
  const diff = logs.has(diffKey(evidence))
    ? html`<div class="lines">${lazyLine(size, to('log', { name: diffKey(evidence) }), { open: isFinal && total('added') + total('removed') <= 200 })}</div>`
    : cappedSection(
        'What changed',
        changes,
        (change) => html`${change.status} <code>${change.path}</code> (${say.changeSizeText(change)})`,
      );
  const commands = runs.map((run) =>
    commandLine(run, logs.has(run.logDigest) ? to('log', { name: run.logDigest }) : undefined),
  );
  const toolchains = say.toolchainsText(evidence);

  return html`<p class="notice ${headlineTone(evidence, review)}"><strong>${say.headline(evidence, review)}</strong></p>
${cappedSection('Why', say.verdictReasons(evidence), prose)}
${cappedSection('Failing with this change', tests.broken, (test) => [testName(test), test.message && html`: ${test.message}`])}
${cappedSection('From fail to pass', tests.fixed, (test) => html`${testName(test)} <small>· ${say.HOW_IT_FAILED[test.before]}</small>`)}
${cappedSection('Flags', flags, flagLine)}
${cappedSection('Accepted flags', accepted, (flag) => html`${flagLine(flag)} <small>accepted by ${flag.by}</small>`)}
${cappedSection('Not verified', say.notVerified(evidence), prose)}
${cappedSection('Worth a look', notes, flagLine)}
${cappedSection('Acceptance criteria', criteria, ({ criterion, tests }) => html`${prose(criterion)} <small>· ${tests.length > 0 ? `tested by: ${tests.join(', ')}` : 'no passing test'}</small>`)}
${cappedSection('Failing with or without this change', tests.alreadyFailing, testName)}
${cappedSection('Flaky, so they prove nothing', tests.flaky, testName)}
${cappedSection('No longer run', tests.noLongerRun, testName)}
${runs.length > 0 && html`<section class="stack tight"><h3>Commands that Patchproof ran</h3><div class="lines">${commands}</div><small>Each state is a clean checkout: ${say.STATES_EXPLAINED}</small></section>`}
${diff}
<small>Commit <code>${say.shortSha(head.commit)}</code> against <code>${say.shortSha(base.commit)}</code>${toolchains && `, with ${toolchains}`}.${approval && html` ${approval.by} approved plan <code>${approval.plan}</code>.`}</small>`;
}

/** A titled list of the first items only, since a suite can have thousands of failing tests. */
function cappedSection<T>(title: string, items: T[], render: (item: T) => Content): Content {
  return section(
    items.length > MAX_ITEMS ? `${title} (${MAX_ITEMS} of ${items.length})` : title,
    items.slice(0, MAX_ITEMS),
    render,
  );
}

function commandLine(run: CheckRun, log: string | undefined): Html {
  const exit = say.exitText(run);
  const tone = run.outcome === 'passed' ? 'green' : run.outcome === 'not-run' ? 'grey' : 'red';
  const facts = [say.testCountsText(run), say.formatDuration(run.durationMs)].filter(Boolean).join(' · ');
  const summary = html`<b>${say.stateText(run)}</b><code title="${run.command}">${run.command}</code><small class="extra">${facts}</small><small class="toned">${/^\d/.test(exit) ? `exit ${exit}` : exit}</small>`;
  if (log) return lazyLine(summary, log, { tone });
  return html`<details class="line ${tone}"><summary>${summary}</summary><div class="muted">Its output is not stored with this run.</div></details>`;
}

function testName({ name, file }: Test): Html {
  return html`<code class="path">${name}</code>${file && !name.includes(file) && html` <small>in ${file}</small>`}`;
}

function flagLine(flag: Flag): Html {
  const location = say.locationText(flag);
  return html`${location && html`<code class="path">${location}</code> `}${prose(flag.message)}`;
}
