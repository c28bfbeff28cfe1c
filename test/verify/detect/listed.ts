import { join } from 'node:path';
import { repositoryConfig } from '../../../src/config/repository.ts';
import { Tree } from '../../../src/verify/detect/project.ts';
import { detectEnvironment } from '../../../src/verify/detect/recipe.ts';
import { Repository } from '../../../src/workspace/repository.ts';
import { gitRepo } from '../../support/git-repo.ts';

/** The checks that are detected for some files, a line each, and the script that installs for them. */
export async function detected(files) {
  const repo = gitRepo(files);
  const project = await Tree.read(new Repository(join(repo.dir, '.git')), repo.base);
  const { checks, ecosystems } = detectEnvironment(project, repositoryConfig.parse({}));
  return {
    listed: checks.map(({ kind, cwd, command }) => `${kind}: ${cwd && `${cwd}: `}${command}`),
    install: ecosystems[0]?.install?.script,
  };
}
