import { collect } from '../../../ecosystems/index.ts';
import type { Edits } from '../../../ecosystems/shared/edits.ts';
import { blockComment } from '../../../ecosystems/shared/edits.ts';
import { isGenerated } from '../../../policy/generated.ts';
import type { ChangedFile } from '../../../text/lines.ts';

/**
 * - `code`: in a language that the proofs can rewrite.
 * - `other code`: in any other.
 * - `prose`: documentation, and output that is kept to compare with. No change to it alters what a program does.
 * - `data`: all the rest, such as templates, tables, settings and what a program wrote.
 */
export type FileKind = 'code' | 'other code' | 'prose' | 'data';

const EDITS = collect(({ edits }) => edits);

const DOCUMENT =
  /(^|\/)(readme|changelog|changes|history|news|contributing|authors|licen[cs]e|notice)[^/.]*(\.(md|mdx|rst|adoc|txt))?$|^(docs?\/.*|\.changeset\/.*|[^/]*)\.(md|mdx|rst|adoc)$/i;
const EXPECTED_OUTPUT = /(^|[/._-])(expected|goldens?|approved)[/._-]|\.(expected|out|stdout|stderr)$/i;
/** Below a folder of source, these are the names of packages. */
const BESIDE_PRODUCT =
  /^((?!(src|lib|app|internal|pkg)\/)[^/]+\/)*(docs?|examples?|samples?|demos?|playground|scripts?|bench(es|marks?)?|\.[^/]+)\//;
const ANOTHER_PLATFORM =
  /(^|[/_.-])(win32|windows|darwin|macos|osx|ios|android|wasm|wasi|wasip1|plan9|solaris|aix|(free|open|net)bsd)[/_.]/i;

/** Languages without an ecosystem or a grammar, by how they write a comment. */
const OTHER_CODE = [
  { files: /\.(kts?|scala|groovy|cs|swift|dart|php|mm?|sol)$/, line: '//', comment: blockComment },
  { files: /\.(vue|svelte|astro)$/, line: '//', comment: (text: string) => `<!--\n${text.replaceAll('-->', '')}\n-->` },
  { files: /\.((ba|z)?sh|p[lm]|exs?|jl|[rR]|pyx)$/, line: '#', comment: (text: string) => text.replace(/^/gm, '# ') },
];
const DATA_WITH_COMMENTS = /\.(ya?ml|toml|cfg|conf|properties)$/;

export const editsFor = (path: string): Edits | undefined => EDITS.find(({ files }) => files.test(path));

/** What a file that is no part of the tests is to the program. */
export function fileKind({ path, type, before, after }: ChangedFile): FileKind {
  const isCode = editsFor(path) !== undefined;
  if (isCode || OTHER_CODE.some(({ files }) => files.test(path))) {
    if (type === 'symlink' || isGenerated(path, after || before)) return 'data';
    return isCode ? 'code' : 'other code';
  }
  return DOCUMENT.test(path) || EXPECTED_OUTPUT.test(path) || /^(docs?|examples?)\//.test(path) ? 'prose' : 'data';
}

/** Whether a file of code is something that users run, and so needs a test. Examples and a project's own scripts are not. */
export const isProduct = (path: string): boolean => !BESIDE_PRODUCT.test(path) && !editsFor(path)?.tooling?.test(path);

/** Whether a path says that its code is for a system other than the one on which checks run. */
export const isForAnotherPlatform = (path: string): boolean => ANOTHER_PLATFORM.test(path);

/** Text that has no effect at the end of a file of code. */
export function asComment(path: string, text: string): string | undefined {
  return (editsFor(path) ?? OTHER_CODE.find(({ files }) => files.test(path)))?.comment(text);
}

/** Whether a file without a grammar changes only in blank lines and lines of comment. */
export function changesOnlyComments({ path, status, before, after }: ChangedFile): boolean {
  const start = DATA_WITH_COMMENTS.test(path) ? '#' : OTHER_CODE.find(({ files }) => files.test(path))?.line;
  if (!start || status !== 'modified') return false;
  const isComment = (line: string) => line.startsWith(start) && !line.startsWith('#!');
  const code = (text: string) =>
    text
      .split('\n')
      .filter((line) => line.trim() && !isComment(line.trim()))
      .join('\n');
  return before !== after && code(before) === code(after);
}
