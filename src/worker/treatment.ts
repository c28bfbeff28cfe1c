import type { RepositoryConfig } from '../config/repository.ts';
import { pullOrigin } from '../github/branches.ts';
import type { Pull } from '../github/pulls.ts';
import { canWrite } from '../github/repository.ts';
import { classifyAuthor } from '../policy/authors.ts';
import type { JobContext } from './services.ts';

/** The class of a pull request's author, and whether the repository has that class's commits run, and read, unasked. */
export async function reviewPolicyFor({ repo, run }: JobContext, { review }: RepositoryConfig, pull: Pull) {
  const own = pullOrigin(pull, repo.bot) !== undefined;
  const authorWrites = own || (!pull.authorIsBot && (await canWrite(repo, pull.author)));
  const senderWrites = authorWrites && (!pull.fromFork || (await canWrite(repo, run.job.sender)));
  const author = classifyAuthor({ ...pull, authorWrites, senderWrites });
  const setting = review[author];
  return {
    author,
    runs: setting === 'verify' || setting === 'both',
    reads: setting === 'review' || setting === 'both',
  };
}
