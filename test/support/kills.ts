import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { removeTree } from '../../src/workspace/remove-tree.ts';
import { startFleet, turnOf, until } from './fleet.ts';
import { afterMessage, afterStep, beforeReply, beforeStep } from './moments.ts';
import { STORIES } from './stories.ts';

const SWITCH = `--import=${new URL('kill-switch.ts', import.meta.url)}`;

const isReply = ({ entry }) => JSON.parse(entry).role === 'assistant';

/** Gives `act` a fleet in which the scripted model is ready to solve issue 1. */
export async function withStory({ env = {}, story = 'fix' }, act) {
  const fleet = await startFleet(env);
  try {
    const issue = STORIES[story](fleet.model);
    const repo = await fleet.addProject();
    return await act(fleet, repo, () => repo.openIssue({ ...issue, labels: ['agent'] }));
  } finally {
    await fleet.close();
  }
}

/** All that people can see of a run, and all that it paid for, without what differs from one run to the next. */
export async function outcomeOf(fleet, repo) {
  const runs = await fleet.ended();
  const kinds = ({ comments }) => comments.map(({ body }) => /^<!-- (\S+)/.exec(body)?.[1]);
  return {
    runs: runs.filter(({ state }) => state !== 'ignored').map(({ state, reason }) => `${state}: ${reason}`),
    branches: await repo.git('for-each-ref', '--format=%(refname) %(tree)', 'refs/heads'),
    commits: await repo.git('rev-list', '--count', '--all'),
    status: repo.issue(1).comments.map(({ body }) => body.split('\n')[1]),
    pulls: repo.pulls.map((pull) => [pull.draft, kinds(pull), pull.reviews.length, pull.reviewComments.length]),
    checks: repo.checkRuns.map(({ conclusion }) => conclusion),
    messages: (await fleet.rows('messages')).map(afterMessage).sort(),
    // Input holds paths and timings, so it is by their output that charges are compared.
    charges: (await fleet.rows('charges')).map(({ charge }) => JSON.parse(charge).output).sort(),
    refusals: [...fleet.github.refusals, ...fleet.model.refusals],
  };
}

/** Runs the story undisturbed. Its stored steps and messages, and its writes to GitHub, are the moments to kill at. */
export function rehearse(setting) {
  return withStory(setting, async (fleet, repo, begin) => {
    await fleet.serve();
    const began = Date.now();
    await begin();
    const outcome = await outcomeOf(fleet, repo);
    const ms = Date.now() - began;
    assert.deepEqual(outcome.runs, ['done: #2 is proven']);

    const [steps, messages] = await Promise.all([fleet.rows('steps'), fleet.rows('messages')]);
    const stored = [
      ...steps.flatMap(({ name }) => [beforeStep(name), afterStep(name)]),
      ...messages.map(afterMessage),
      ...messages.filter(isReply).map(beforeReply),
    ];
    const writes = fleet.github.requests.filter(
      ({ method, route }) => method !== 'GET' && !/access_tokens|fetch/.test(route),
    );
    // How often a comment is edited depends on timing, so only the first edit counts.
    const sent = [...Map.groupBy(writes, ({ route }) => route)].flatMap(([route, { length }]) =>
      Array.from({ length: route.startsWith('POST') ? length : 1 }, (_, nth) => ({ route, nth })),
    );
    // Only the status comment is written while the model is at work.
    const boundaries = [
      ...stored.map((name) => ({ name, stored: name })),
      ...sent.map(({ route, nth }) => ({
        name: `as ${route} arrives, time ${nth + 1}`,
        route,
        nth,
        idle: !route.includes('/issues/'),
      })),
    ];
    return { outcome, ms, boundaries };
  });
}

/** Starts a server that is killed at a boundary: something `stored`, or the `nth` request to a `route`. */
export async function serveUntil(fleet, { stored, route, nth }) {
  if (route) {
    let seen = 0;
    // The write takes effect, and the server never hears so.
    fleet.github.fault(route, { when: () => seen++ === nth, before: () => fleet.processes.at(-1).stop('SIGKILL') });
  }
  return fleet.serve(stored ? { flags: [SWITCH], env: { KILL_AT: stored } } : {});
}

/**
 * Kills a server at `moment`, has another finish the run, and throws unless all is as in the rehearsal. With
 * `bare`, the second has no mirror and no cache. Resolves with how many model calls were made twice, or with
 * nothing if the run had ended before the kill.
 */
export function killAt(moment, { outcome }, { bare, ...setting }) {
  return withStory(setting, async (fleet, repo, begin) => {
    const first = await serveUntil(fleet, moment);
    const timed = moment.ms === undefined ? undefined : sleep(moment.ms).then(() => first.stop('SIGKILL'));
    await Promise.all([begin(), timed]);
    const isOver = async () =>
      (await fleet.rows('runs')).some(({ state, ended_at }) => ended_at && state !== 'ignored');
    await until('the kill', async () => !first.alive() || isOver());
    if (await isOver()) return undefined;
    assert.equal(await first.exited, 'SIGKILL', first.output);

    // What the server sent with its last breath may still be on its way.
    await sleep(100);
    const inFlight = fleet.model.requests.length - (await fleet.rows('messages')).filter(isReply).length;
    if (moment.idle) assert.equal(inFlight, 0, 'A reply was not stored before the run went on.');

    if (bare) await Promise.all(['mirrors', 'cache'].map((name) => removeTree(join(first.dataDir, name))));
    const second = await fleet.serve();
    assert.deepEqual(await outcomeOf(fleet, repo), outcome);
    assert.deepEqual(readdirSync(join(second.dataDir, 'work')), []);

    const conversations = Map.groupBy(fleet.model.requests, ({ role, task }) => `${role} ${task}`);
    const repeats = [...conversations.values()].map((requests) => requests.length - new Set(requests.map(turnOf)).size);
    assert.ok(Math.max(...repeats) <= 1, 'More than the call in flight was repeated.');
    const replies = (await fleet.rows('messages')).filter(isReply);
    const repeated = repeats.reduce((sum, count) => sum + count);
    assert.equal(repeated, inFlight, 'A call whose reply was stored was made again.');
    assert.equal(fleet.model.requests.length, replies.length + repeated, 'A conversation was begun again.');
    return repeated;
  });
}
