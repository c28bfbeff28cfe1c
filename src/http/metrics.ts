import { Hono } from 'hono';
import { matchedRoutes } from 'hono/route';
import { collectDefaultMetrics, Gauge, Histogram, Registry, register } from 'prom-client';
import type { ServerSettings } from '../config/settings.ts';
import { hasBearerToken } from '../dashboard/access.ts';
import { STATES } from '../dashboard/views/components.ts';
import { Totals } from '../store/overview-totals.ts';
import type { Database } from '../store/schema.ts';
import { DAY_MS } from '../store/schema.ts';
import { verdict } from '../verify/evidence.ts';

/**
 * `/metrics` in Prometheus's format, and the middleware that times every route added after it. The names and labels of
 * the metrics are promised to users. No label names a repository or a person.
 */
export function metricsRoutes(db: Database, { token, metricsToken }: ServerSettings['dashboard']): Hono {
  // The default metrics watch the process and cannot be stopped, so they are started only once in it.
  if (!register.getSingleMetric('process_cpu_seconds_total')) collectDefaultMetrics();
  const requests = new Histogram({
    name: 'patchproof_http_request_duration_seconds',
    help: 'Time that this process took to answer a request.',
    labelNames: ['route', 'status'],
    registers: [],
  });

  return new Hono()
    .use(async (c, next) => {
      const route = matchedRoutes(c).find(({ method }) => method !== 'ALL');
      const stopTimer = requests.startTimer();
      await next();
      // The label leaves out a parameter's pattern, which is written in braces.
      if (route) stopTimer({ route: `${route.method} ${route.path.replace(/\{.*\}/, '')}`, status: c.res.status });
    })
    .get('/metrics', async (c) => {
      if (!hasBearerToken(c, metricsToken) && !hasBearerToken(c, token)) {
        const error = 'Set METRICS_TOKEN, and send it as `Authorization: Bearer TOKEN`.';
        return c.json({ error }, 401, { 'www-authenticate': 'Bearer' });
      }
      const registry = Registry.merge([register, await storeMetrics(new Totals(db))]);
      registry.registerMetric(requests);
      return c.body(await registry.metrics(), 200, { 'content-type': registry.contentType });
    });
}

/** The store's figures. They are gauges, since every process reports the same ones and retention can lower them. */
async function storeMetrics(totals: Totals): Promise<Registry> {
  const now = Date.now();
  const [states, verdicts, spend, closedPulls, queued] = await Promise.all([
    totals.states(),
    totals.verdictsByDay(),
    totals.spendInDay(new Date(now - DAY_MS).toISOString()),
    totals.fates(),
    totals.queued(),
  ]);
  const registry = new Registry();
  const gauge = (name: string, help: string, label?: string, values: string[] = []) => {
    const metric = new Gauge({
      name: `patchproof_${name}`,
      help,
      labelNames: label ? [label] : [],
      registers: [registry],
    });
    // A series that appears only with its first run would hide that run from an alert.
    for (const value of values) metric.labels(value).set(0);
    return metric;
  };

  const runs = gauge('runs', 'Stored runs, by state.', 'state', Object.keys(STATES));
  for (const row of states) runs.labels(row.state).set(row.runs);
  const byVerdict = gauge('verdicts', 'Stored runs, by verdict.', 'verdict', verdict.options);
  for (const row of verdicts) byVerdict.labels(String(row.verdict)).inc(row.runs);
  const pulls = gauge('pull_requests', "The App's own closed pull requests.", 'fate', ['merged', 'closed']);
  for (const { merged } of closedPulls) pulls.labels(merged ? 'merged' : 'closed').inc();
  gauge('spend_last_day_usd', 'What the model cost in the last 24 hours.').set(spend);

  const waits = queued.map(({ created_at, due_at }) => now - Date.parse(due_at ?? created_at));
  gauge('runs_paused', 'Queued runs that are put off until a limit or an outage passes.').set(
    waits.filter((ms) => ms < 0).length,
  );
  gauge('queue_wait_seconds', 'The longest that a run which is due has been waiting.').set(
    waits.reduce((longest, ms) => Math.max(longest, ms), 0) / 1000,
  );
  return registry;
}
