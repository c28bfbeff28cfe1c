// What a change's new test code may do to tests that it does not touch. These are patterns, so they catch the usual ways.
import { matcher } from '../../ecosystems/index.ts';
import { runnersIn } from '../../environment/commands.ts';
import type { Check } from '../../environment/parts.ts';
import { addedLines, type ChangedFile } from '../../text/lines.ts';

const MAX_LINE = 500;
const isIsolatedByFolder = matcher(({ runners }) => runners?.flatMap(({ isolatesFolders }) => isolatesFolders ?? []));

/** The first name of what a statement assigns a member or an item of. */
const ASSIGNED = /(?<![\w.])(\w+)(?:\.\w+|\[[^\]]*\])+\s*[-+|]?=(?![=>])/g;
const ANNOTATED = /^\s*(?!else|try|finally)\w+: [^=]*=/;
const GLOBAL = /^(process|global|globalThis|window|ENV|require|module|[A-Z]\w*)$/;
const IMPORT = /^.*\b(?:import|require|use)\b.*$|^[ \t]*(?:\w+ )?"[\w./-]+"$|^[ \t]*\w+,?$/gm;
/** A runner's own mocks may last to the end of their file. */
const MOCKS = /\b(spyOn|doMock)\b|(?<!\bt\.)\bmock\b/;
/** These last as long as the process. */
const PATCHES = [
  /(?<!monkeypatch\.)\bsetattr\(|\b(vars|globals)\(|__dict__|sys\.modules|\.start\(\)|defineProperty|Object\.assign|require\(.*\)\.\w+\s*=(?!=)/,
  /(?<!\b(t|monkeypatch)\.)\b(stub|set_?var|set_?env|setProperty|define_method|class_eval)\b/i,
  // A method that is called as the file loads, and what Go runs before all tests.
  /^(?!(test|it|describe|suite|vi|jest)\.)\w+(\.\w+)+\(|^func (init|TestMain)\(/,
  /\b([A-Z_]{2,}|environ|sys\.path)\.(append|extend|insert|push|add|set|setdefault|update|clear|pop|remove)\(/,
];
const WRITES = /write_?(File|text)|, ["'][wa]b?["']/i;
const TEMPORARY = /\bte?mp(?!l)|mkdtemp/i;

/** The most lasting thing that new test code may change: a file, something in its process, a mock, or nothing. */
export type SideEffect = 'file' | 'process' | 'mock' | undefined;

export function findSideEffect(testCode: ChangedFile[]): SideEffect {
  const added = testCode.map((file) => {
    const indented = file.after.split('\n');
    return { file, lines: addedLines(file).map(({ line }) => indented[line - 1]?.slice(0, MAX_LINE) ?? '') };
  });
  const has = (lines: string[], pattern: RegExp) => lines.some((line) => pattern.test(line));
  if (added.some(({ lines }) => has(lines, WRITES) && !has(lines, TEMPORARY))) return 'file';
  const patches = added.some(
    ({ file, lines }) => PATCHES.some((one) => has(lines, one)) || assignsToShared(file, lines),
  );
  if (patches) return 'process';
  return added.some(({ lines }) => has(lines, MOCKS)) ? 'mock' : undefined;
}

function assignsToShared({ after }: ChangedFile, lines: string[]): boolean {
  const imported = new Set(after.match(IMPORT)?.flatMap((line) => line.match(/\w+/g) ?? []));
  const roots = lines.flatMap((line) =>
    [...line.replace(ANNOTATED, '').matchAll(ASSIGNED)].map(([, root = '']) => root),
  );
  return roots.some((root) => GLOBAL.test(root) || imported.has(root));
}

/** Which tests an edit to a file of tests may decide: that file's, its folder's, or any in the suite. */
export type Reach = 'file' | 'folder' | 'suite';

/** `altersOld` is whether the edits do more than add tests, which may stop an old one from keeping another honest. */
export function findReach(
  checks: Check[],
  { sideEffect, testFiles }: { sideEffect: SideEffect; testFiles: string[] },
  altersOld: boolean,
): Reach {
  if (sideEffect === 'file') return 'suite';
  const patches = sideEffect === 'process';
  if (!patches && !altersOld) return 'file';
  if (testFiles.length > 0 && testFiles.every(isIsolatedByFolder)) return 'folder';
  const suites = checks.filter(({ kind }) => kind === 'test').map(({ command }) => runnersIn(command).direct);
  // A runner's settings can turn the isolation of files off.
  return !patches && suites.every((direct) => direct?.runner.isolates?.(direct.invocation)) ? 'file' : 'suite';
}
