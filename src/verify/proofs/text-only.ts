import { fileRole } from '../../policy/file-roles.ts';
import type { ChangedFile } from '../../text/lines.ts';
import type { Attempt } from '../states/result.ts';
import type { TestSelection } from '../states/selection.ts';
import type { CodeChange } from './change/compare.ts';
import { asComment, fileKind } from './change/file-kinds.ts';
import type { Scratch, ScratchPlan } from './scratch.ts';

/**
 * The edits that give the before state all of a change's text and none of its behaviour: new code is there as comments,
 * new data as empty files, and documents as they are on head. A test that passes there only reads text, or checks that a
 * file exists. `before` has the texts of that state's files of code. No text means that a file is removed.
 */
export function textOnlyEdits(
  files: ChangedFile[],
  change: CodeChange,
  before: Map<string, string>,
): Map<string, string | undefined> {
  const edits = new Map<string, string | undefined>();
  const parsed = new Map(change.files.map(({ code }) => [code.path, code]));
  for (const file of files.filter(
    ({ path, type }) => fileRole(path) === 'source' && (type === 'text' || type === 'binary'),
  )) {
    const { path, status, after } = file;
    if (change.inert.has(path)) edits.set(path, status === 'deleted' ? undefined : after);
    else if (status === 'deleted') continue;
    else if (fileKind(file) === 'data') {
      if (status !== 'modified') edits.set(path, '');
    } else {
      const code = parsed.get(path);
      const start = before.get(path) ?? code?.edits.heading?.(code.source) ?? '';
      edits.set(path, `${start}\n${asComment(path, after)}\n`);
    }
  }
  return edits;
}

/** Runs tests on the text-only tree, which is made from that of the before state. */
export async function runTextOnly(
  scratch: Scratch,
  beforeTree: string,
  files: ChangedFile[],
  change: CodeChange,
  plan: Pick<ScratchPlan, keyof TestSelection | 'limitMs'>,
): Promise<Attempt> {
  const paths = files
    .filter((file) => file.status === 'modified' && /code$/.test(fileKind(file)))
    .map(({ path }) => path);
  const edits = textOnlyEdits(files, change, await scratch.read(paths, beforeTree));
  const tree = await scratch.rewrite(beforeTree, edits);
  return scratch.run({ ...plan, state: 'before', side: 'base', tree, label: 'change as text only', repeat: true });
}
