import { join } from 'node:path';
import { expect, test } from 'vitest';
import { removeTree } from '../../src/workspace/remove-tree.ts';
import { outcomeOf, serveUntil, withStory } from '../support/kills.ts';

// `npm run test:kill` tries every boundary, and random moments.
test('a run outlives kill -9 three times: its edits are rebuilt, only the call in flight is repeated, and nothing is posted twice', () =>
  withStory({}, async (fleet, repo, begin) => {
    const moments = [
      { stored: 'after message 4 of coder is stored' },
      { stored: 'before reply 10 of coder is stored' },
      { route: 'POST /repos/{owner}/{repo}/pulls', nth: 0 },
    ];
    for (const moment of moments) {
      const server = await serveUntil(fleet, moment);
      if (moment === moments[0]) await begin();
      expect(await server.exited).toBe('SIGKILL');
      await removeTree(join(server.dataDir, 'mirrors'));
    }
    await fleet.serve();

    expect(await outcomeOf(fleet, repo)).toMatchObject({
      runs: ['done: #2 is proven'],
      commits: '2',
      status: [expect.stringContaining('#2 is ready')],
      pulls: [[false, ['patchproof:evidence'], 1, 1]],
      checks: ['success'],
      refusals: [],
    });
    expect(await repo.git('show', 'patchproof/issue-1:double.js')).toMatch(/return n \* 2;\n}\n\/\/ Signs count\.$/);
    // Whether a kill catches a call of the examiner's in flight is a matter of timing.
    expect(fleet.model.requests.filter(({ role }) => role !== 'examiner')).toHaveLength(8 + 1);
  }));
