import { collectDefaultMetrics, Gauge, Histogram, Registry, register } from 'prom-client';
import { type Handler, type Routes, reply } from '../http/server.ts';
import type { Totals } from '../store/overview-totals.ts';
import { DAY_MS } from '../store/schema.ts';
import { verdict } from '../verify/evidence.ts';
import { hasBearerToken } from './access.ts';
import { STATES } from './views/parts.ts';

/** Prometheus metrics, for a request that bears one of `tokens`. No label names a repository or a person. */
export function metrics(totals: Totals, tokens: (string | undefined)[]) {
  // These watch the process and cannot be stopped, so they are started once however many servers it has.
  if (!register.getSingleMetric('process_cpu_seconds_total')) collectDefaultMetrics();
  const requests = new Histogram({
    name: 'patchproof_http_request_duration_seconds',
    help: 'Time that this process took to answer a request.',
    labelNames: ['route', 'status'],
    registers: [],
  });

  const serve: Handler = async ({ headers }, response) => {
    if (!tokens.some((token) => hasBearerToken(headers, token))) {
      response.setHeader('www-authenticate', 'Bearer');
      return reply(response, 401, { error: 'Set METRICS_TOKEN, and send it as `Authorization: Bearer TOKEN`.' });
    }
    const registry = Registry.merge([register, await fromStore(totals)]);
    registry.registerMetric(requests);
    const text = await registry.metrics();
    response.writeHead(200, { 'content-type': registry.contentType }).end(text);
  };

  const timed = (routes: Routes): Routes => {
    const entries = Object.entries(routes).map(([route, handler]): [string, Handler] => [
      route,
      (request, response, ...rest) => {
        const stop = requests.startTimer({ route });
        response.once('finish', () => stop({ status: response.statusCode }));
        return handler(request, response, ...rest);
      },
    ]);
    return Object.fromEntries(entries);
  };
  return { serve, timed };
}

/** Gauges, not counters: every process reports the same figures, and retention can lower them. */
async function fromStore(totals: Totals): Promise<Registry> {
  const now = Date.now();
  const [states, verdicts, spend, fates, queued] = await Promise.all([
    totals.states(),
    totals.verdictsByDay(),
    totals.spendInDay(new Date(now - DAY_MS).toISOString()),
    totals.fates(),
    totals.queued(),
  ]);
  const registry = new Registry();
  const gauge = (name: string, help: string, label?: string, values: string[] = []) => {
    const made = new Gauge({
      name: `patchproof_${name}`,
      help,
      labelNames: label ? [label] : [],
      registers: [registry],
    });
    // A series that appears only with its first run would hide that run from an alert.
    for (const value of values) made.labels(value).set(0);
    return made;
  };

  const runs = gauge('runs', 'Stored runs, by state.', 'state', Object.keys(STATES));
  for (const row of states) runs.labels(row.state).set(row.runs);
  const judged = gauge('verdicts', 'Stored runs, by verdict.', 'verdict', verdict.options);
  for (const row of verdicts) judged.labels(String(row.verdict)).inc(row.runs);
  const pulls = gauge('pull_requests', "The App's own closed pull requests.", 'fate', ['merged', 'closed']);
  for (const { merged } of fates) pulls.labels(merged ? 'merged' : 'closed').inc();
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
