import type { Repository } from './repository.ts';

const TEMPLATE = /^(?:\.github\/|docs\/)?pull_request_template(?:\.md|\.txt)?$/i;

/** The repository's pull request template, from any place where GitHub looks for one. */
export async function readPullTemplate(repository: Repository, commit: string): Promise<string | undefined> {
  const paths = await repository.git.records(['ls-tree', '-z', '--name-only', commit, '--', '.', '.github/', 'docs/']);
  const path = paths.find((candidate) => TEMPLATE.test(candidate));
  return path && (await repository.read(commit, path))?.toString();
}
