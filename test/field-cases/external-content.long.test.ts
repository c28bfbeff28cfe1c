import { expect, test } from 'vitest';
import { startApp } from '../support/app.ts';
import { LFS_ATTRIBUTES, lfsFile } from '../support/external.ts';
import { gitRepo, writeFiles } from '../support/git-repo.ts';
import { FIXED, NEW_TEST, PROJECT } from '../support/scripts.ts';

/** A test that passes if the file has that text. */
const reads = (path, text) => `import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
test('reads ${path}', () => assert.equal(readFileSync('${path}', 'utf8'), '${text}'));
`;

test('the App checks out public and listed submodules and Git LFS files, and names the rest', async () => {
  const env = { PRIVATE_SUBMODULES: 'example/app=example/listed' };
  const { github, settled } = await startApp({ env });
  const [data, lost] = [lfsFile('rows'), lfsFile('never pushed')];
  const source = gitRepo({
    ...PROJECT,
    ...LFS_ATTRIBUTES,
    '.github/agent.yml': 'review: { writers: verify }\n',
    'data.bin': data.pointer,
    'lost.bin': lost.pointer,
  });
  let modules = '';
  for (const name of ['open', 'listed', 'unlisted']) {
    const { dir, base } = gitRepo({ 'name.txt': name });
    await github.addRepository(`example/${name}`, { from: dir, private: name !== 'open' });
    source.git('update-index', '--add', '--cacheinfo', `160000,${base},vendor/${name}`);
    modules += `[submodule "${name}"]\n\tpath = vendor/${name}\n\turl = ../${name}.git\n`;
  }
  writeFiles(source.dir, { '.gitmodules': modules });
  source.git('add', '.gitmodules');
  source.git('commit', '--quiet', '--message', 'Add submodules');
  const repo = await github.addRepository('example/app', { from: source.dir });
  repo.state.lfs = new Map([[data.oid, data.content]]);

  await repo.push('fix', {
    ...FIXED,
    ...NEW_TEST,
    'test/open.test.js': reads('vendor/open/name.txt', 'open'),
    'test/listed.test.js': reads('vendor/listed/name.txt', 'listed'),
    'test/data.test.js': reads('data.bin', 'rows'),
    // The change's address is not believed.
    '.gitmodules': modules.replace('../open.git', '../elsewhere.git'),
  });
  await repo.openPull({ head: 'fix' });
  await settled();

  const { body } = repo.issue(1).comments.find((comment) => comment.body.startsWith('<!-- patchproof:evidence'));
  expect(body).toContain('verdict=proven');
  expect(body).toMatch(/not checked out: vendor\/unlisted\..*PRIVATE\\?_SUBMODULES/);
  expect(body).toMatch(/Git LFS pointer of lost\.bin\./);
  const tokensSent = (name) =>
    github.requests
      .filter(({ path }) => path.startsWith(`/example/${name}`))
      .map(({ headers }) => !!headers.authorization);
  expect(['open', 'listed', 'unlisted', 'elsewhere'].map((name) => [...new Set(tokensSent(name))])).toEqual([
    [false],
    [true],
    [false],
    [],
  ]);

  await repo.push('fix', { 'README.md': 'Doubles.\n' });
  await settled();
  expect(github.requests.filter(({ route }) => route === 'lfs download')).toHaveLength(1);
});
