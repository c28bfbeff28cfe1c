import { globSync } from 'node:fs';
import { expect, test } from 'vitest';
import { startApp } from '../support/app.ts';
import { submitReview } from '../support/scripts.ts';

test('a review in twelve parts uses three checkouts for its reviewers, and one for each side', async () => {
  const app = await startApp({ files: { '.github/agent.yml': 'checks: [{ name: lint, run: "true" }]\n' } });
  const pages = Array.from({ length: 720 }, (_, at) => [`docs/part${at % 12}/page${at}.md`, `page ${at}\n`]);
  await app.repo.push('topic', Object.fromEntries(pages));
  const seen = new Set();
  const reply = () => {
    for (const checkout of globSync('work/run-*/w*/repo', { cwd: app.dataDir })) seen.add(checkout);
    return submitReview();
  };
  app.model.script({ reviewer: Array(12).fill(reply) });
  await app.repo.openPull({ head: 'topic' });
  await app.settled();

  expect(app.repo.checkRuns).toMatchObject([{ conclusion: 'success' }]);
  // Those of the base and the head may be gone before a reviewer starts.
  expect(seen.size).toBeOneOf([3, 4, 5]);
});
