import { compareCode } from '../../../src/verify/proofs/change/compare.ts';
import { loadCodeGrammars } from '../../../src/verify/proofs/change/read.ts';

await loadCodeGrammars(['js', 'ts', 'py', 'go', 'rs', 'java', 'rb', 'c'].map((extension) => `a.${extension}`));

/** The changed files between two sets of texts by path. */
export const changedFiles = (before, after) =>
  [...new Set([...Object.keys(before), ...Object.keys(after)])].map((path) => ({
    path,
    type: 'text',
    status: path in before ? (path in after ? 'modified' : 'deleted') : 'added',
    before: before[path] ?? '',
    after: after[path] ?? '',
  }));

/** A change as the proofs read it. A line counts as changed unless the same file had it before. */
export function readChange(before, after) {
  const added = (path) =>
    after[path]
      .split('\n')
      .flatMap((text, at) => (before[path]?.split('\n').includes(text) ? [] : { text, line: at + 1 }));
  const hunks = new Map(Object.keys(after).map((path) => [path, [{ added: added(path) }]]));
  return { ...compareCode(changedFiles(before, after)), hunks };
}

/** The same small file in each language, line for line: a constant, and a function with one branch. */
export const LANGUAGES = [
  {
    path: 'src/fee.js',
    comment: '//',
    text: 'const LIMIT = 10;\nexport function fee(n) {\n  if (n > LIMIT) {\n    return n - 1;\n  }\n  return n * 2;\n}\n',
  },
  {
    path: 'src/fee.ts',
    comment: '//',
    text: 'const LIMIT: number = 10;\nexport const fee = (n: number): number => {\n  if (n > LIMIT)\n    return n - 1;\n\n  return n * 2;\n};\n',
  },
  {
    path: 'src/fee.py',
    comment: '#',
    text: 'LIMIT = 10\ndef fee(n):\n    if n > LIMIT:\n        return n - 1\n\n    return n * 2\n',
  },
  {
    path: 'src/fee.go',
    comment: '//',
    text: 'package shop; const LIMIT = 10\nfunc fee(n int) int {\n\tif n > LIMIT {\n\t\treturn n - 1\n\t}\n\treturn n * 2\n}\n',
  },
  {
    path: 'src/fee.rs',
    comment: '//',
    text: 'const LIMIT: i32 = 10;\npub fn fee(n: i32) -> i32 {\n    if n > LIMIT {\n        return n - 1;\n    }\n    n * 2\n}\n',
  },
  {
    path: 'src/fee.java',
    comment: '//',
    text: 'class Shop { static final int LIMIT = 10;\n  static int fee(int n) {\n    if (n > LIMIT)\n      return n - 1;\n\n    return n * 2;\n  }\n}\n',
  },
  {
    path: 'src/fee.rb',
    comment: '#',
    text: 'LIMIT = 10\ndef fee(n)\n  if n > LIMIT\n    return n - 1\n  end\n  n * 2\nend\n',
  },
  {
    path: 'src/fee.c',
    comment: '//',
    text: 'static const int LIMIT = 10;\nint fee(int n) {\n  if (n > LIMIT) {\n    return n - 1;\n  }\n  return n * 2;\n}\n',
  },
];
