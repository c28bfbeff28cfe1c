import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { repositoryConfig } from '../../../src/config/repository.ts';
import { createPackageInstaller } from '../../../src/pipelines/solve/packages.ts';
import { WorkingCopy } from '../../../src/pipelines/solve/working-copy.ts';
import { gitRepo, writeFiles } from '../../support/git-repo.ts';
import { need } from '../../verify/programs.ts';
import { openExecutionHost, verifierFor } from '../../verify/verifier-setup.ts';

/** Adds a package to a manifest as a coder would, and then uses it from the coder's sandbox. */
async function expectInstalled({ files, edited, name, version = '', lockfile, use }) {
  const repo = gitRepo(files);
  const executionHost = await openExecutionHost({});
  const { verifier, workspace } = await verifierFor(repo, { executionHost });
  const pipeline = {
    workspace,
    verifier,
    repository: workspace.repository,
    config: repositoryConfig.parse({}),
    journal: { patches: async () => [] },
    inBackground: (work) => work,
    report: () => undefined,
  };
  const plan = { goal: '', risks: [], packages: [version ? `${name}@${version}` : name], subtasks: [] };
  const task = { start: repo.base, approval: { plan } };
  const draft = await WorkingCopy.open(pipeline, 'coder', task);
  const { dir, folders } = draft.checkout;
  const run = () => executionHost.sandbox.run({ folders, script: use, timeoutMs: 120_000 });
  expect(await draft.installed).toBeUndefined();
  expect((await run()).exitCode).not.toBe(0);

  writeFiles(dir, edited);
  await createPackageInstaller(pipeline, task, plan, draft)();
  expect(await run()).toMatchObject({ exitCode: 0, output: expect.any(String) });
  expect(readFileSync(join(dir, lockfile), 'utf8')).toContain(name);
  const changes = await workspace.repository.changes(repo.base, await draft.checkout.snapshot());
  expect(changes.map(({ path }) => path).sort()).toEqual([...Object.keys(edited), lockfile].sort());
}

test.each([
  ['pnpm@10.18.0', 'pnpm-lock.yaml', "lockfileVersion: '9.0'\nimporters:\n  .: {}\n"],
  ['yarn@1.22.22', 'yarn.lock', '# yarn lockfile v1\n'],
  ['yarn@4.9.2', 'yarn.lock', '__metadata:\n  version: 8\n'],
  ['bun@1.3.0', 'bun.lock', '{ "lockfileVersion": 1, "workspaces": { "": { "name": "app" } }, "packages": {} }'],
])('%s locks and installs an approved package', (packageManager, lockfile, lock) => {
  if (packageManager.startsWith('bun')) need('bun');
  const manifest = (dependencies) =>
    JSON.stringify({ name: 'app', packageManager, scripts: { test: 'node --test' }, dependencies });
  return expectInstalled({
    files: { 'package.json': manifest({}), [lockfile]: lock },
    edited: { 'package.json': manifest({ ms: '2.1.3' }) },
    name: 'ms',
    version: '2.1.3',
    lockfile,
    use: 'node -e "require(\'ms\')"',
  });
});

test('uv locks and installs an approved package', () => {
  const project = (needs) =>
    `[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.9"\ndependencies = [${needs}]\n`;
  return expectInstalled({
    files: {
      'pyproject.toml': project(''),
      'uv.lock': 'version = 1\nrequires-python = ">=3.9"\n',
      'tests/test_a.py': '',
    },
    edited: { 'pyproject.toml': project('"inflection==0.5.1"') },
    name: 'inflection',
    version: '0.5.1',
    lockfile: 'uv.lock',
    use: 'python -c "import inflection"',
  });
});

test('Cargo locks and installs an approved package', () => {
  const manifest = '[package]\nname = "app"\nversion = "0.1.0"\nedition = "2021"\n';
  return expectInstalled({
    files: {
      'Cargo.toml': manifest,
      'Cargo.lock': 'version = 3\n\n[[package]]\nname = "app"\nversion = "0.1.0"\n',
      'src/lib.rs': '',
    },
    edited: { 'Cargo.toml': `${manifest}\n[dependencies]\nitoa = "1"\n` },
    name: 'itoa',
    lockfile: 'Cargo.lock',
    use: 'cargo build --locked --package itoa',
  });
});

test('Go locks and installs an approved package', () => {
  const manifest = 'module example.com/a\n\ngo 1.21\n';
  return expectInstalled({
    files: { 'go.mod': manifest, 'a.go': 'package a\n' },
    edited: { 'go.mod': `${manifest}\nrequire github.com/google/uuid v1.6.0\n` },
    name: 'github.com/google/uuid',
    version: 'v1.6.0',
    lockfile: 'go.sum',
    use: 'go build github.com/google/uuid',
  });
});
