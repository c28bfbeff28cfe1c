import { join } from 'node:path';
import { repositoryConfig } from '../../src/config/repository.ts';
import { detectEnvironment } from '../../src/environment/environment.ts';
import { readTree } from '../../src/environment/read-tree.ts';
import { Repository } from '../../src/workspace/repository.ts';
import { gitRepo } from '../support/git-repo.ts';

/** The checks that are detected for some files, a line each, and the script that installs for them. */
export async function detected(files) {
  const repo = gitRepo(files);
  const tree = await readTree(new Repository(join(repo.dir, '.git')), repo.base);
  const { checks, projects } = detectEnvironment(tree, repositoryConfig.parse({}));
  return {
    listed: checks.map(({ kind, cwd, command }) => `${kind}: ${cwd && `${cwd}: `}${command}`),
    install: projects[0]?.install?.script,
  };
}
