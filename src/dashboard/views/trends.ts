import { type Html, html } from '../../html/html.ts';
import { count } from '../../text/strings.ts';
import type { Period } from '../period.ts';
import { chart } from './chart.ts';
import { dollars, sum, titleCase, VERDICTS } from './components.ts';

const share = (part: number, whole: number) => (whole > 0 ? `${Math.round((100 * part) / whole)}%` : '–');

/** Charts of spend, verdicts and merge rate. */
export function trends({ days, spend, verdicts, closings }: Period): Html {
  const daily = <Row extends { day: string }>(rows: Row[], amount: (row: Row) => number) => {
    const byDay = Map.groupBy(rows, ({ day }) => day);
    const values = days.map((day) => sum((byDay.get(day) ?? []).map(amount)));
    return { values, total: sum(values) };
  };
  const spent = daily(spend, ({ usd }) => usd);
  const verdictCount = daily(verdicts, ({ runs }) => runs).total;
  const withVerdict = (name: string) => daily(verdicts, ({ verdict, runs }) => (verdict === name ? runs : 0));
  const merged = daily(closings, (closing) => Number(closing.merged));
  const closed = daily(closings, (closing) => Number(!closing.merged));
  const ended = merged.total + closed.total;
  const counts = { days, format: String, minTop: 2 };

  return html`<div class="charts">${[
    chart({
      title: 'Spend',
      figure: dollars(spent.total),
      caption: `${dollars(spent.values.at(-1) ?? 0)} today`,
      days,
      series: [{ name: 'Model calls', tone: 'blue', ...spent }],
      format: dollars,
      minTop: 0.1,
    }),
    chart({
      ...counts,
      title: 'Verdicts',
      figure: share(withVerdict('proven').total, verdictCount),
      caption: verdictCount > 0 ? `proven, of ${count(verdictCount, 'verdict')}` : 'none in this period',
      series: Object.entries(VERDICTS).map(([name, tone]) => ({ name: titleCase(name), tone, ...withVerdict(name) })),
    }),
    chart({
      ...counts,
      title: 'Merge rate',
      figure: share(merged.total, ended),
      caption:
        ended > 0
          ? `${merged.total} of the App's ${count(ended, 'closed pull request')}`
          : 'none closed in this period',
      series: [
        { name: 'Merged', tone: 'purple', ...merged },
        { name: 'Closed unmerged', tone: 'grey', ...closed },
      ],
    }),
  ]}</div>`;
}
