import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { createNodeMiddleware } from 'probot';
import { describe, expect, it, onTestFinished } from 'vitest';
import { validateWebhook } from '../../support/openapi.ts';
import { at, standIn, withPull } from './stand-in.ts';

const SAMPLES = join(import.meta.dirname, '../../../fixtures/webhooks');

/** Has real Probot receive the webhooks, and lists what it was given. */
async function receive({ github, probot }, app = () => {}) {
  const seen = [];
  probot.onAny(
    ({ id, name, payload }) => void seen.push({ id, what: `${name}.${payload.action} by ${payload.sender.login}` }),
  );
  const server = createServer(await createNodeMiddleware(app, { probot }));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  github.webhookUrl = `http://127.0.0.1:${server.address().port}/api/github/webhooks`;
  return seen;
}

describe('webhooks', () => {
  it("reach Probot signed, the App's own writes too, and can be sent again", async () => {
    const world = await standIn();
    const { github, repo } = world;
    const seen = await receive(world, (app) =>
      app.on('issues.labeled', (context) =>
        context.octokit.rest.issues.createComment(context.issue({ body: 'On it' })),
      ),
    );
    const delivery = await repo.openIssue({ title: 'Bug', labels: ['agent'] });
    await github.settled();
    expect(delivery).toMatchObject({ number: 1, status: 200, payload: { label: { name: 'agent' } } });
    expect(seen.map(({ what }) => what).sort()).toEqual([
      'issue_comment.created by patchproof[bot]',
      'issues.labeled by maintainer',
      'issues.opened by maintainer',
    ]);

    await github.redeliver(delivery);
    expect(seen.filter(({ id }) => id === delivery.id)).toHaveLength(2);
    expect((await github.deliver('issues', delivery.payload, { secret: 'wrong' })).status).toBe(400);
  });

  it('are sent only for the events that the App subscribes to', async () => {
    const { github, repo } = await standIn({ events: ['issue_comment'] });
    await repo.openIssue({ title: 'Bug' });
    await repo.comment(1, 'Hello');
    expect(github.deliveries.map(({ event }) => event)).toEqual(['issue_comment']);
  });

  it("fit GitHub's description", async () => {
    const { github, repo, rest, commit } = await withPull();
    const { number } = await repo.openIssue({ title: 'Bug', labels: ['agent'] });
    await repo.unlabel(number, 'agent');
    await repo.label(1, 'agent');
    await repo.close(number);
    await repo.reopen(number);
    await repo.deleteComment((await repo.comment(number, 'Oops')).commentId);
    await repo.editComment((await repo.comment(1, 'Hello')).commentId, 'Hello again');
    await rest.issues.createComment({ ...at, issue_number: number, body: 'Hello' });
    await rest.checks.create({ ...at, name: 'Check', head_sha: commit, conclusion: 'success' });
    const { commentIds } = await repo.review(1, { comments: [{ path: 'a.txt', line: 10, body: 'Hm' }] });
    await repo.reply(1, commentIds[0], 'Indeed');
    await repo.resolve(1, commentIds[0]);
    await repo.push('topic', { 'b.txt': 'b' });
    await repo.ready(1);
    await repo.close(1);
    await repo.reopen(1);
    const closing = await repo.deleteBranch('topic');
    expect(closing.payload.action).toBe('closed');
    expect(validateWebhook({ ...closing, payload: { ...closing.payload, number: 'one' } })).toHaveLength(1);
    expect(github.deliveries.length).toBeGreaterThan(20);
    expect(github.deliveries.flatMap(validateWebhook)).toEqual([]);
  });

  it('can be made from the samples in fixtures/', async () => {
    const world = await standIn();
    const seen = await receive(world);
    for (const file of readdirSync(SAMPLES)) {
      const payload = JSON.parse(readFileSync(join(SAMPLES, file), 'utf8'));
      expect(validateWebhook(await world.github.deliver(file.split('.')[0], payload))).toEqual([]);
    }
    expect(seen).toHaveLength(3);
  });
});
