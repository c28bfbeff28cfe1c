import { fileRole } from '../../policy/file-roles.ts';
import type { ChangedFile } from '../../text/lines.ts';
import { type CheckOutcomes, testKey } from '../judge/outcome.ts';
import type { Fixed } from '../judge/proof.ts';
import { findSource } from '../judge/test-source.ts';
import type { CodeChange } from './change/compare.ts';
import { hitName, type MarkedFile } from './coverage/marks.ts';
import { lacksName, newTestText, readsSource } from './doubts.ts';
import type { ProofFacts, ProofObservations } from './index.ts';
import type { Scratch } from './scratch.ts';

const ASSERTS = /assert|expect|should|verify|check|panic|matches|unwrap_err/i;

/** What the text of each test that went from fail to pass says about it, by its key. What runs show is filled in later. */
export async function readFacts(
  scratch: Scratch,
  change: CodeChange,
  files: ChangedFile[],
  before: CheckOutcomes,
  tests: Fixed[],
): Promise<Map<string, ProofFacts>> {
  const texts = await scratch.read(tests.flatMap(({ file }) => file ?? []));
  const byFile = new Map(
    [...Map.groupBy(tests, ({ file }) => file).keys()].map((file) => {
      const text = newTestText(file, files, texts);
      const own = file
        ? [[file, texts.get(file) ?? ''] as const]
        : files.filter(({ path }) => fileRole(path) === 'test').map(({ path, after }) => [path, after] as const);
      const used = text.match(/[\p{L}\p{N}_$]+(?= ?[({<[]|\.\w|::)/gu) ?? [];
      return [
        file,
        {
          text,
          reads: own.some(([path, whole]) => readsSource(path, whole, files, change)),
          usesAddedName: used.some((name) => change.added.outer.has(name)),
        },
      ];
    }),
  );
  return new Map(
    tests.map((test): [string, ProofFacts] => {
      const { text = '', reads = false, usesAddedName = false } = byFile.get(test.file) ?? {};
      const failure = test.before === 'exit code' ? (before.get(test.check)?.result.log ?? '') : (test.message ?? '');
      const doubt = reads ? 'reads source' : lacksName(test, failure, text, change) ? 'missing name' : undefined;
      const body = findSource({ ...test, status: 'passed' }, files, 'after')?.body ?? text;
      return [testKey(test), { passesOnText: false, doubt, emptied: [], asserts: ASSERTS.test(body), usesAddedName }];
    }),
  );
}

/** What bears on all of a change's tests alike. `hits` are the marks that those tests reached. */
export function describeChange(
  change: CodeChange,
  files: ChangedFile[],
  marked: MarkedFile[],
  hits: Set<string>,
): ProofObservations['change'] {
  const functions = marked.flatMap(({ functions }, id) =>
    functions.map(({ fn, mark }) => ({ ...fn, isHit: mark !== undefined && hits.has(hitName(id, mark)) })),
  );
  const added = functions.filter(({ isNew }) => isNew);
  return {
    isInert: files.every(({ path }) => fileRole(path) !== 'source' || change.inert.has(path)),
    movesCode: change.movesCode,
    altersDeclarations: change.altersDeclarations,
    addsDeclarations: change.addsDeclarations,
    hasUnreadCode: change.unread.length > 0,
    isCalled: (added.length > 0 ? added : functions).some(({ isHit }) => isHit),
  };
}
