type AuthorClass = 'writers' | 'bots' | 'outsiders';

interface Provenance {
  fromFork: boolean;
  authorIsBot: boolean;
  /** True for the App's own pull requests too. */
  authorWrites: boolean;
  /** Of whoever opened, reopened or pushed. */
  senderWrites: boolean;
}

/** Only writers can push to the repository's own branches. A fork may have collaborators that its owner lacks here. */
export function classifyAuthor({ fromFork, authorIsBot, authorWrites, senderWrites }: Provenance): AuthorClass {
  if (authorWrites && (!fromFork || senderWrites)) return 'writers';
  return authorIsBot && !fromFork ? 'bots' : 'outsiders';
}
