import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { gitRepo, writeFiles } from '../support/git-repo.ts';
import { need } from './programs.ts';
import { openExecutionHost, verifierFor } from './verifier-setup.ts';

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

const script = {
  base: "function a( x ){\n    return x*2\n}\nconst b = y => [ 'one',y ]\nconst c = y => [ 'two',y ]\n",
  edit: ["'one'", "'new'"],
  line: ["const b = y => [ 'one',y ]", 'const b = (y) => ["new", y];'],
};
const snake = {
  base: 'def a( x ):\n  y=x*2\n  return y\nb=[ 1,2 ]\nc=[ 3,4 ]\n',
  edit: [/\b2\b/g, '5'],
  line: ['x*2\n  return y\nb=[ 1,2 ]', 'x*5\n  return y\nb = [1, 5]'],
};
const neverFormatted = {
  Prettier: script,
  Biome: script,
  Ruff: snake,
  Black: snake,
  gofmt: {
    base: 'package project\nimport ("os"; "fmt")\nfunc A( x int ) int {\n  y:=x*2\n  fmt.Println( os.Args )\n  return y\n}\n',
    edit: ['x*2', 'x*5'],
    line: ['  y:=x*2', '\ty := x * 5'],
  },
  rustfmt: {
    base: 'fn a( x:i32 )->i32{\n  let y=x*2;\n  let z=y+1;\n  z\n}\n',
    edit: ['x*2', 'x*5'],
    line: ['  let y=x*2;', '    let y = x * 5;'],
  },
};

test.each(Object.entries(formatters))(
  '%s formats a new file, the edited lines of an untidy one and no other, even beside one that it cannot parse',
  async (formatter, { toolchain, manifests, extension, untidy, tidy }) => {
    if (toolchain) need(...toolchain);
    const { base, edit, line } = neverFormatted[formatter];
    const [given, other, malformed, old] = ['given', 'other', 'bad', 'old'].map((name) => `${name}.${extension}`);
    const repo = gitRepo({ ...manifests, [other]: untidy, [old]: base });
    const { verifier, workspace } = await verifierFor(repo, { executionHost: await openExecutionHost({}) });
    const checkout = await workspace.checkout(repo.base);
    expect(await verifier.prepare(checkout)).toBeUndefined();

    writeFiles(checkout.dir, {
      [given]: untidy,
      [malformed]: '((',
      'notes.unknown': untidy,
      [old]: base.replace(...edit),
    });
    await verifier.format(checkout, [malformed, given, 'notes.unknown', old]);
    const read = (path) => readFileSync(join(checkout.dir, path), 'utf8');
    expect([given, other, malformed, 'notes.unknown'].map(read)).toEqual([tidy, untidy, '((', untidy]);
    expect(read(old)).toBe(base.replace(...line));
  },
);
