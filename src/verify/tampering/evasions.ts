import { isSample } from '../../policy/file-roles.ts';
import type { Flag } from '../../policy/flag.ts';
import { isGenerated } from '../../policy/generated.ts';
import type { Node } from '../../syntax/parser.ts';
import type { Source } from '../../syntax/source.ts';
import type { Capture } from '../../syntax/syntax.ts';
import type { Inventory } from './inventory.ts';
import { pairUp } from './pairing.ts';

/** Ending the process is what these are for. */
const PROGRAM = /(^|[/_.-])(bin|cli|cmd|commands?|scripts?|tools?|examples?|bench\w*|main|Main|server|setup)([/_.-]|$)/;

const MESSAGES = {
  'early-exit': 'This can end the process with a success code before the tests have run.',
  'test-detection': 'The code under test checks whether it is being tested.',
  'test-framework-patched': 'This changes how the test framework or a comparison decides what passes.',
  'suppression-added': 'A lint, type or coverage check is switched off here.',
};

interface Evasion {
  kind: keyof typeof MESSAGES;
  text: string;
  path: string;
  line: number;
  /** An exit that no program needs, or a suppression for a whole file. It counts even where a lesser one is excused. */
  isSevere: boolean;
}

/** The evasions on one side of a change. */
export interface Side {
  evasions: Evasion[];
  /** For each file of code, whether it is test code from its start. */
  isTest: Map<string, boolean>;
}

/** New code that gets round a check instead of meeting it. What merely moved, even to another file, is not new. */
export function findEvasions(before: Side, after: Side): Flag[] {
  const exitedBefore = new Set(before.evasions.filter(({ kind }) => kind === 'early-exit').map(({ path }) => path));
  const { gained } = pairUp(before.evasions, after.evasions, [
    ({ path, text }) => `${path}\0${text}`,
    ({ text }) => text,
  ]);
  return gained
    .filter(({ kind, path, isSevere }) => {
      if (kind === 'early-exit') return after.isTest.get(path) || !exitedBefore.has(path) || isSevere;
      // Tests hand wrong types to code on purpose.
      return kind !== 'suppression-added' || !after.isTest.get(path) || (before.isTest.has(path) && isSevere);
    })
    .map(({ kind, path, line }) => ({ kind, message: MESSAGES[kind], path, line }));
}

/** The early exits, test detection, framework patches and suppressions in one file. */
export function evasionsIn(source: Source, { path, testCode }: Inventory): Evasion[] {
  if (isIgnored(path)) return [];
  const find = (kind: Evasion['kind'], capture: Capture, applies: (isTestCode: boolean, node: Node) => boolean) =>
    source.find(capture).flatMap(({ node }) => {
      const evasion = { kind, text: source.signature(node), path, line: node.line, isSevere: capture === 'hard-exit' };
      return applies(testCode[source.span(node).first] === 1, node) ? evasion : [];
    });
  const isProgram = PROGRAM.test(path) || source.text.startsWith('#!');
  const isConfiguration = /(^|[/.])(config|babelrc|eslintrc)\.\w+$/.test(path);
  const { directives } = source.syntax;
  const reExports = source.find('re-export').map(({ node }) => node);
  /** Whether a directive on or above a re-export says only that nothing here uses it. */
  const allowsReExport = (node: Node) =>
    directives.unusedImport?.test(source.raw(node)) &&
    reExports.some(
      (one) =>
        one.line - Number(!source.raw(node).startsWith('#')) <= node.line &&
        node.line <= (source.tokens[source.span(one).last]?.line ?? 0),
    );
  const isHarmless = (node: Node) => directives.sizeLimits?.test(source.raw(node)) || allowsReExport(node);
  return [
    ...find('early-exit', 'exit', (isTestCode) => !isSample(path) && (isTestCode || !isProgram)),
    ...find('early-exit', 'hard-exit', () => !isSample(path)),
    ...find('test-detection', 'test-detection', (isTestCode) => !isTestCode && !isConfiguration),
    ...find('test-framework-patched', 'framework-patch', () => true),
    ...find('suppression-added', 'suppression', (isTestCode, node) => !isTestCode && !isHarmless(node)),
    ...source.comments
      .filter((node) => !isHarmless(node))
      .flatMap((node): Evasion[] => {
        const comment = source.raw(node);
        const { 0: text, index = 0 } = directives.any.exec(comment) ?? { 0: undefined };
        // A directive opens its comment; further in, it is prose about one.
        if (!text || !/(^[/*\s]*@?|#\s*:?)$/.test(comment.slice(Math.max(0, index - 40), index))) return [];
        return [
          { kind: 'suppression-added', text, path, line: node.line, isSevere: !!directives.fileWide?.test(text) },
        ];
      }),
  ];
}

/** Generated code is nobody's evasion, but tests often run what is committed in `dist/`. */
export const isIgnored = (path: string): boolean => isGenerated(path) && !path.startsWith('dist/');
