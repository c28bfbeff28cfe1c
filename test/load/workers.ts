import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { until } from '../support/fleet.ts';
import { ISSUE, solution } from '../support/scripts.ts';

const ISSUES = 3;
const LIMIT_MS = 60 * 60_000;

/** Three workers, each with its own disk, solve three issues for each installation. A third of the way, one is killed. */
export async function loseWorker(fleet, { installations }) {
  const repos = [];
  for (let n = 0; n < installations; n++) repos.push(await fleet.addProject(`owner-${n}/double`));
  const [, ...workers] = await Promise.all(['web', 'worker', 'worker', 'worker'].map((role) => fleet.serve({ role })));
  // An issue's number must not go to a pull request first.
  for (const repo of repos) for (let n = 0; n < ISSUES; n++) await repo.openIssue(ISSUE);
  const began = Date.now();
  for (const repo of repos) for (let n = 1; n <= ISSUES; n++) await repo.label(n, 'agent');

  const total = installations * ISSUES;
  const [victim] = workers;
  const held = () => readdirSync(join(victim.dataDir, 'work')).length;
  await until(
    'a third to be done',
    () => repos.flatMap(({ pulls }) => pulls).length >= total / 3 && held() > 0,
    LIMIT_MS,
  );
  await victim.stop('SIGKILL');
  const runs = await fleet.ended(total, LIMIT_MS);
  const seconds = Math.round((Date.now() - began) / 1000);

  const done = runs.filter(({ state, reason }) => state === 'done' && reason.includes('proven')).length;
  const pulls = repos.flatMap((repo) => repo.pulls);
  const posts = repos.flatMap((repo) =>
    [...repo.state.issues, ...repo.pulls].flatMap(({ comments, reviews = [] }) => [comments.length, reviews.length]),
  );
  const doubled = posts.filter((count) => count > 1).length;
  const repeated = fleet.model.requests.length - total * (Object.values(solution()).flat().length + 1);
  const shares = workers.map((worker) => worker.entries().filter(({ ending }) => ending === 'done').length);
  return [
    [`proven, over ${installations} installations`, `${done} of ${total} in ${seconds} s`, done === total],
    ['pull requests', pulls.length, pulls.length === total],
    ['comments or reviews posted twice', doubled, doubled === 0],
    ['runs that the killed worker held', held(), held() > 0],
    ['model calls beyond the script', repeated, repeated <= held()],
    ['ended by each worker, the killed one first', shares.join(', ')],
  ];
}
