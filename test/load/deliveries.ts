import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import { Agent, request } from 'node:http';
import pLimit from 'p-limit';
import { until } from '../support/fleet.ts';
import { ISSUE } from '../support/scripts.ts';

const AT_ONCE = 50;
const MAX_P99_MS = 1000;
/** Enough to keep both worker slots busy for the whole burst. */
const REAL_RUNS = 8;

/** Done beforehand, since the sender shares the machine with the server. */
function sign({ env }, id, event, payload) {
  const body = Buffer.from(JSON.stringify(payload));
  const signature = `sha256=${createHmac('sha256', env.WEBHOOK_SECRET).update(body).digest('hex')}`;
  return { body, headers: { 'x-github-delivery': id, 'x-github-event': event, 'x-hub-signature-256': signature } };
}

async function post({ url }, { body, headers }, agent) {
  const sent = performance.now();
  const [response] = await once(
    request(`${url}/api/github/webhooks`, { method: 'POST', headers, agent }).end(body),
    'response',
  );
  await once(response.resume(), 'end');
  return { status: response.statusCode, ms: performance.now() - sent };
}

/** Sends a burst of deliveries while real runs are working. One in ten is sent twice. */
export async function burst(fleet, { deliveries }) {
  const repo = await fleet.addProject();
  await Promise.all((fleet.env.DATABASE_URL ? ['web', 'worker'] : [undefined]).map((role) => fleet.serve({ role })));
  // An outsider's label is stored and queued like any job; the worker then finds that it may be ignored.
  const { event, payload } = await repo.openIssue({ ...ISSUE, labels: ['agent'], by: 'outsider' });
  for (let n = 0; n < REAL_RUNS; n++) await repo.openIssue({ ...ISSUE, labels: ['agent'] });
  const numbers = Array.from({ length: deliveries }, (_, n) => 1000 + n);
  const signed = numbers
    .flatMap((number) => (number % 10 === 0 ? [number, number] : number))
    .map((number) => sign(fleet, `burst-${number}`, event, { ...payload, issue: { ...payload.issue, number } }));
  await until('a run to reach the model', () => fleet.model.requests.length > 0);

  const agent = new Agent({ keepAlive: true });
  const began = performance.now();
  const answers = await pLimit(AT_ONCE).map(signed, (delivery) => post(fleet, delivery, agent));
  agent.destroy();
  const seconds = (performance.now() - began) / 1000;

  const runs = (await fleet.store.db.selectFrom('runs').select(['job', 'state']).execute()).map((run) => ({
    ...run,
    ...JSON.parse(run.job),
  }));
  const stored = runs.filter(({ number }) => number >= 1000).map(({ number }) => number);
  const working = runs.filter(({ state, sender }) => state === 'running' && sender !== 'outsider').length;
  const [distinct, acknowledged] = [new Set(stored).size, answers.filter(({ status }) => status === 200).length];
  const times = answers.map(({ ms }) => ms).sort((a, b) => a - b);
  const [p50, p99, most] = [0.5, 0.99, 1].map((share) => Math.round(times[Math.ceil(share * times.length) - 1]));
  return [
    [
      `acknowledged, ${AT_ONCE} at a time`,
      `${acknowledged} of ${answers.length} in ${seconds.toFixed(1)} s`,
      acknowledged === answers.length,
    ],
    ['stored', `${distinct} of ${deliveries}`, distinct === deliveries],
    ['stored twice', stored.length - distinct, stored.length === distinct],
    ['real runs still working at the end', working, working > 0],
    ['acknowledgement: median, p99, slowest', `${p50}, ${p99}, ${most} ms`, p99 < MAX_P99_MS],
  ];
}
