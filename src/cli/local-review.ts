import { review } from '../pipelines/review.ts';
import { localJournal } from '../store/journal.ts';
import { openDatabase } from '../store/sqlite/database.ts';
import type { LocalRepository } from '../workspace/local-repository.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { type AgentOptions, withLocalAgent } from './local-agent.ts';

interface LocalChange {
  base: string;
  target: string;
  baseBranch?: string | undefined;
  commitIn(workspace: Workspace): Promise<string>;
  /** Its pull request. Without one, its commits' subjects say what it is for. */
  pull?: { title: string; body: string };
}

/** Verifies and reviews a change in a local repository. Nothing of the run is kept. */
export async function reviewLocally(
  local: LocalRepository,
  { base, baseBranch, target, commitIn, pull }: LocalChange,
  options: AgentOptions & { signal: AbortSignal },
) {
  const db = await openDatabase(':memory:');
  const pipeline = { ...options, trusted: target, journal: await localJournal(db) };
  return withLocalAgent(local, pipeline, async (context) => {
    const head = await commitIn(context.workspace);
    const commits = await context.workspace.repository.log(`${base}..${head}`, 50);
    const subjects = commits.map(({ subject }) => subject).reverse();
    const { title, body } = pull ?? { title: 'Its commits:', body: subjects.join('\n') };
    const change = { title, body, discussion: [], base, head, read: 'all' as const };
    const reviewed = await review({ ...context, baseBranch, onto: { commit: target, scope: context.scope } }, change);
    return { ...reviewed, gate: context.config.gate };
  }).finally(() => db.destroy());
}
