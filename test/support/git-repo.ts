import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { removeTree } from '../../src/workspace/remove-tree.ts';
import { Repository } from '../../src/workspace/repository.ts';
import { Workspace } from '../../src/workspace/workspace.ts';

/** A folder that is removed when the test ends. */
export function tempDir() {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), 'patchproof-test-')));
  onTestFinished(() => removeTree(dir));
  return dir;
}

/** Writes files by relative path; null removes one. */
export function writeFiles(dir, files) {
  for (const [path, content] of Object.entries(files)) {
    const file = join(dir, path);
    if (content === null) rmSync(file, { recursive: true });
    else {
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, content);
    }
  }
}

const fixtureDir = (name) => join(import.meta.dirname, '../../fixtures/repos', name);

/** A real repository on `main`, whose first commit holds `files` over the named fixture. With neither, it has no commit. */
export function gitRepo(files = undefined, { fixture = undefined } = {}) {
  const dir = tempDir();
  const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1' };
  const git = (...args) => execFileSync('git', args, { cwd: dir, env, encoding: 'utf8', stdio: 'pipe' }).trimEnd();
  git('init', '--quiet', '--initial-branch=main');
  git('config', 'user.name', 'maintainer');
  git('config', 'user.email', 'maintainer@example.com');
  const commit = (changes, message = 'Change files') => {
    writeFiles(dir, changes);
    git('add', '--all');
    git('commit', '--quiet', '--allow-empty', '--message', message);
    return git('rev-parse', 'HEAD');
  };
  if (fixture) cpSync(fixtureDir(fixture), dir, { recursive: true });
  const base = files || fixture ? commit(files ?? {}, 'Start the project') : undefined;
  const workspace = () => Workspace.open(tempDir(), new Repository(join(dir, '.git')));
  return { dir, base, git, commit, workspace };
}
