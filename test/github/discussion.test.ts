import { expect, test } from 'vitest';
import { readDiscussion } from '../../src/github/discussion.ts';

const second = (n) => `2026-01-01T00:00:0${n}Z`;
const said = (login, body, dates) => ({ user: { login, type: 'User' }, body, ...dates });

async function read({ comments = [], reviews = [], inline = [] }, asOf) {
  const octokit = {
    paginate: async (posts) => posts,
    rest: {
      issues: { listComments: comments },
      pulls: { listReviews: reviews, listReviewComments: inline },
      repos: {
        getCollaboratorPermissionLevel: async ({ username }) => ({
          data: { permission: username === 'maintainer' ? 'write' : 'read' },
        }),
      },
    },
  };
  const discussion = await readDiscussion({ octokit, at: {} }, 1, { asOf, reviews: true });
  return discussion.map(({ text }) => text).sort();
}

test("an outsider's review summary, whose edits have no date, is left out; their unedited inline comment is not", async () => {
  const at = second(0);
  const reviews = ['outsider', 'maintainer'].map((login) => said(login, `${login}'s summary`, { submitted_at: at }));
  const inline = [said('outsider', 'inline', { created_at: at, updated_at: at })];
  expect(await read({ reviews, inline }, second(5))).toEqual(['inline', "maintainer's summary"]);
});

test.each([second(5), '2026-01-01T00:00:05.999Z'])(
  'what an outsider wrote or edited in the second of %s may have come after it, and is left out',
  async (asOf) => {
    const dated = (written, edited = written) => ({ created_at: second(written), updated_at: second(edited) });
    const comments = [
      said('outsider', 'written before', dated(4)),
      said('outsider', 'edited before', dated(1, 4)),
      said('outsider', 'written in it', dated(5)),
      said('outsider', 'edited in it', dated(1, 5)),
      said('outsider', 'written after', dated(6)),
      said('maintainer', "a maintainer's", dated(5)),
    ];
    expect(await read({ comments }, asOf)).toEqual(["a maintainer's", 'edited before', 'written before']);
  },
);
