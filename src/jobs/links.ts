import { createHash } from 'node:crypto';
import { MAX_IMAGE_BYTES } from '../agent/images.ts';
import { AttachmentReader } from '../github/attachments.ts';
import { readDiscussion } from '../github/discussion.ts';
import { readIssue } from '../github/issues.ts';
import type { LinkReader } from '../pipelines/links.ts';
import { type Unread, unreadNotice } from '../report/unread.ts';
import { findReferences } from '../text/references.ts';
import type { ContextWith } from './context.ts';
import { postNotice } from './publish/notices.ts';
import { withoutOutsidersEdits } from './trust/issue-text.ts';
import { actedAt } from './trust/timing.ts';

/** Reads the pictures and issues that a job's text points to, from its own repository on GitHub. */
export function createLinkReader(ctx: ContextWith<'run' | 'repo' | 'records'>, cloneUrl: string): LinkReader {
  const { run, repo } = ctx;
  const own = run.job.number;
  const attachments = new AttachmentReader(repo, cloneUrl, run.signal);
  const unread: Unread[] = [];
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

    async sayUnread(what, problem) {
      if (unread.some((said) => said.what === what)) return;
      unread.push({ what, problem });
      // A later run that misses the same thing finds this comment, and does not say it again.
      const key = createHash('sha256').update(JSON.stringify(unread[0])).digest('hex').slice(0, 12);
      await postNotice(ctx, own, `unread=${key}`, unreadNotice(unread));
    },
  };
}
