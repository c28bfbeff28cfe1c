import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { gitRepo, writeFiles } from '../support/git-repo.ts';
import { openBench, verifierFor } from './bench.ts';
import { need } from './programs.ts';

const needing = (devDependencies) => ({ 'package.json': JSON.stringify({ devDependencies }) });
const javascript = { extension: 'js', untidy: 'f( 1 )', tidy: 'f(1);\n' };
const python = { extension: 'py', untidy: 'f( 1 )', tidy: 'f(1)\n' };

const formatters = {
  Prettier: { ...javascript, manifests: needing({ prettier: '3' }) },
  Biome: { ...javascript, manifests: needing({ '@biomejs/biome': '2' }) },
  Ruff: { ...python, manifests: { 'pyproject.toml': '[tool.ruff.format]\n' } },
  Black: { ...python, manifests: { 'pyproject.toml': '[tool.black]\n' } },
  gofmt: {
    toolchain: ['go'],
    manifests: { 'go.mod': 'module example.com/project\n\ngo 1.21\n' },
    extension: 'go',
    untidy: 'package  project',
    tidy: 'package project\n',
  },
  rustfmt: {
    toolchain: ['cargo', 'rust'],
    manifests: { 'Cargo.toml': '[package]\nname = "project"\nedition = "2021"\n' },
    extension: 'rs',
    untidy: 'async fn  f( ){}',
    tidy: 'async fn f() {}\n',
  },
};

test.each(Object.entries(formatters))(
  '%s formats the given files and no other, even beside one that it cannot parse',
  async (_, { toolchain, manifests, extension, untidy, tidy }) => {
    if (toolchain) need(...toolchain);
    const [given, other, malformed] = ['given', 'other', 'bad'].map((name) => `${name}.${extension}`);
    const repo = gitRepo({ ...manifests, [other]: untidy });
    const { verifier, workspace } = await verifierFor(repo, { bench: await openBench({}) });
    const checkout = await workspace.checkout(repo.base);
    expect(await verifier.prepare(checkout)).toBeUndefined();

    writeFiles(checkout.dir, { [given]: untidy, [malformed]: '((', 'notes.unknown': untidy });
    await verifier.format(checkout, [malformed, given, 'notes.unknown']);
    const read = (path) => readFileSync(join(checkout.dir, path), 'utf8');
    expect([given, other, malformed, 'notes.unknown'].map(read)).toEqual([tidy, untidy, '((', untidy]);
  },
);
