import { posix } from 'node:path';
import { collect } from '../../ecosystems/index.ts';
import { fileRole } from '../../policy/file-roles.ts';
import { addedLines, type ChangedFile } from '../../text/lines.ts';
import type { Fixed } from '../judge/proof.ts';
import type { CodeChange } from './change/compare.ts';
import { editsFor } from './change/file-kinds.ts';

/** Why a test's going from fail to pass may have nothing to do with what the changed code does. */
export type Doubt = 'missing name' | 'reads source';

const MISSING_NAMES = collect(({ output }) => output?.missingNames?.map(([, pattern]) => pattern));
const ASSIGNED = /^\s*(?:(?:const|let|var|final|static|String|Path)\s+)*(\w+)\s*(?::[^=]*)?:?=(?!=)/;

const mentions = (text: string, names: Set<string>) =>
  (text.match(/[\p{L}_$][\p{L}\p{N}_$]*/gu) ?? []).some((word) => names.has(word));

/** What a change adds to a test's file, or the whole of a file that it leaves alone. */
export function newTestText(file: string | undefined, files: ChangedFile[], texts: Map<string, string>): string {
  const own = files.filter(({ path }) => (file ? path === file : fileRole(path) === 'test'));
  return own.length > 0
    ? own
        .flatMap(addedLines)
        .map(({ text }) => text)
        .join('\n')
    : (texts.get(file ?? '') ?? '');
}

/**
 * Whether a test may have failed only for want of a name that the change adds. A plain assertion can, too, as in
 * `assert.ok(api.added)`. `failure` is its message or its check's log.
 */
export function lacksName(test: Fixed, failure: string, testText: string, { added, files }: CodeChange): boolean {
  if (test.before === 'did not load') return true;
  const missing = MISSING_NAMES.flatMap((pattern) => [...failure.matchAll(pattern)].map(([, name]) => name)).join(' ');
  const modules = new Set(files.map(({ code }) => posix.parse(code.path).name.replace(/.*\W/, '')));
  if ([added.outer, added.inner, modules].some((names) => mentions(missing, names))) return true;
  // Compiled code can ask for a name only by reflection.
  const asked = editsFor(test.file ?? '')?.isCompiled ? (testText.match(/"[\w.]+"/g) ?? []).join() : testText;
  return mentions(asked, added.outer);
}

/** Whether a test file reads the text of changed code, or asks whether a changed file is there. */
export function readsSource(path: string, text: string, files: ChangedFile[], change: CodeChange): boolean {
  const { reads } = editsFor(path) ?? {};
  if (!reads) return false;
  const functions = change.files.flatMap((file) =>
    file.functions.flatMap(({ name = '' }) => (/^\w+$/.test(name) ? name : [])),
  );
  if (functions.length > 0 && reads.code?.(functions).test(text)) return true;

  const names = files
    .flatMap(({ path, from = path }) => [path, from])
    .filter((one) => fileRole(one) === 'source' && editsFor(one))
    .map((one) => posix.basename(one));
  const holdsPath = new Set<string>();
  for (const line of text.split('\n').map((one) => one.slice(0, 500))) {
    const quoted = line.match(/(?<=["'`/])[\w.-]+(?=["'`?])/g) ?? [];
    if (!quoted.some((name) => names.includes(name)) && !mentions(line, holdsPath)) continue;
    if (reads.file.test(line)) return true;
    // A variable that holds the path, as opposed to the module or what a command printed.
    const variable = ASSIGNED.exec(line)?.[1];
    if (variable && !/\b(require|import|spawn|exec|run|fork|check_output|Popen|Command)\w*\b/.test(line))
      holdsPath.add(variable);
  }
  return false;
}
