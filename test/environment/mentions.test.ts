import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findMentions } from '../../src/environment/mentions.ts';
import { gitRepo } from '../support/git-repo.ts';

test('a folder is reached if it has a path to the changed project, whole or in pieces', async () => {
  const repo = gitRepo({
    'core/lib/a.py': '',
    'whole/a.js': "import '../../core/lib/a.js';",
    'joined/a.py': "os.path.join(here, '..', 'core', 'lib')",
    'divided/a.py': 'Path(__file__).parents[1] / "core" / "lib"',
    'further/a.js': "import '../whole/a.js';",
    'named/a.py': "name = 'core/lib'",
    'named/b.js': "save('../core/lib/.state', '../core/library')",
    'named/playwright.config.js': "cwd: '../core/lib'",
    'script/run': '../core/lib/a.py',
  });
  const projects = ['core/lib', 'whole', 'joined', 'divided', 'further', 'named'].map((dir) => ({ dir }));
  const { repository } = await repo.workspace();
  const reached = await findMentions(repository, repo.base, { projects, checks: [{ cwd: 'script' }] }, [
    'core/lib/a.py',
  ]);
  expect(reached.sort()).toEqual(['core/lib', 'divided', 'further', 'joined', 'script', 'whole']);
});

test('so is one that holds a link into it', async () => {
  const repo = gitRepo({ 'lib/src/a.js': '', 'app/src/a.js': '', 'site/a.js': '' });
  symlinkSync('../../lib/src', join(repo.dir, 'app/src/shared'));
  symlinkSync('a.js', join(repo.dir, 'site/b.js'));
  repo.commit({ 'README.md': '' });
  const { repository } = await repo.workspace();
  const environment = { projects: ['lib', 'app', 'site'].map((dir) => ({ dir })), checks: [] };
  expect(await findMentions(repository, repo.git('rev-parse', 'HEAD'), environment, ['lib/src/a.js'])).toEqual([
    'lib',
    'app',
  ]);
});
