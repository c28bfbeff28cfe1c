import { createHash } from 'node:crypto';
import { MAX_IMAGE_BYTES } from '../agent/images.ts';
import { AttachmentReader } from '../github/attachments.ts';
import { readOwnComments } from '../github/comments.ts';
import { readDiscussion } from '../github/discussion.ts';
import { logRefusal } from '../github/faults.ts';
import { readIssue } from '../github/issues.ts';
import type { LinkReader } from '../pipelines/links.ts';
import { NOTICE_PREFIX } from '../report/markers.ts';
import { type Unread, unreadLine, unreadNotice } from '../report/unread.ts';
import { findReferences } from '../text/references.ts';
import type { ContextWith } from './context.ts';
import { postNotice } from './publish/notices.ts';
import { withoutOutsidersEdits } from './trust/issue-text.ts';
import { actedAt } from './trust/timing.ts';

/** Each one that is named takes a write, and a description can hold hundreds. */
const MAX_UNREAD = 10;

/** Reads the pictures and issues that a job's text points to, from its own repository on GitHub. */
export function createLinkReader(ctx: ContextWith<'run' | 'repo' | 'records'>, cloneUrl: string): LinkReader {
  const { run, repo } = ctx;
  const own = run.job.number;
  const attachments = new AttachmentReader(repo, cloneUrl, run.signal);
  const unread: Unread[] = [];
  let saying = Promise.resolve();

  /** Adds a line to this run's comment, unless some run has said the same there. */
  async function say(missed: Unread): Promise<void> {
    if (unread.length === MAX_UNREAD) return;
    const earlier = await readOwnComments(repo, own, NOTICE_PREFIX).catch(
      logRefusal(run.log, 'Notices could not be read.'),
    );
    if (earlier?.some(({ body }) => body?.includes(unreadLine(missed)))) return;
    unread.push(missed);
    const key = createHash('sha256').update(JSON.stringify(unread[0])).digest('hex').slice(0, 12);
    await postNotice(ctx, own, `unread=${key}`, unreadNotice(unread));
  }

  return {
    readPicture: (url, numbers) => attachments.read(url, [...new Set([own, ...numbers])], MAX_IMAGE_BYTES),

    findReferences: (text) => findReferences(text, cloneUrl.replace(/\.git$/, '')).filter((number) => number !== own),

    async readReference(number) {
      const issue = await readIssue(repo, number);
      if (!issue) return { number, problem: 'it was not found in this repository' };
      const [{ title, body }, comments] = await Promise.all([
        withoutOutsidersEdits(ctx, number, issue),
        issue.hasComments ? readDiscussion(repo, number, { asOf: actedAt(run), reviews: false }) : [],
      ]);
      return { number, isPull: issue.isPull, state: issue.state, title, body, comments };
    },

    sayUnread(what, problem) {
      saying = saying.then(() => say({ what, problem }));
      return saying;
    },
  };
}
