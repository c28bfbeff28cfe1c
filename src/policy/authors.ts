/** These are keys under `review:` in the configuration, so maintainers are called `writers` here. */
type AuthorClass = 'writers' | 'bots' | 'outsiders';

interface Provenance {
  fromFork: boolean;
  authorIsBot: boolean;
  /** True for the App's own pull requests too. */
  authorWrites: boolean;
  /** Of whoever opened, reopened or pushed. */
  senderWrites: boolean;
}

/**
 * Whose code a pull request is. A maintainer's fork counts only if a maintainer pushed, since it may have other
 * collaborators.
 */
export function classifyAuthor({ fromFork, authorIsBot, authorWrites, senderWrites }: Provenance): AuthorClass {
  if (authorWrites && (!fromFork || senderWrites)) return 'writers';
  return authorIsBot && !fromFork ? 'bots' : 'outsiders';
}
