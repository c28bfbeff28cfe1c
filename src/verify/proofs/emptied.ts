import { NO_VALUE } from '../../ecosystems/shared/edits.ts';
import { ancestor, type Node } from '../../syntax/parser.ts';
import { applyTextEdits, type TextEdit } from '../../text/spans.ts';
import { type CheckOutcomes, isEnvironmental, testKey, toOutcomes } from '../judge/outcome.ts';
import type { Fixed } from '../judge/proof.ts';
import type { ChangedCode, ChangedFunction } from './change/compare.ts';
import { insert } from './change/insert.ts';
import { changedLines, type ReadChange } from './change/read.ts';
import { otherLiteral } from './literals.ts';
import type { Scratch, ScratchPlan } from './scratch.ts';

/** What a test did with the new code emptied. `called` is a failure that any call would give, whatever it asserts. */
export type EmptiedResult = 'failed' | 'called' | 'passed' | 'no result';

/**
 * The ways to empty a change's code, each as new texts by path: its new functions, all its changed functions, and the values
 * that it sets outside functions. The narrowest comes first, since it is the least likely to keep the tests from loading.
 */
export function emptyings(change: ReadChange): Map<string, string>[] {
  const rewrite = (edit: (file: ChangedCode) => string) =>
    new Map(
      change.files
        .map((file) => [file, edit(file)] as const)
        .flatMap(([{ code }, text]) => (text === code.source.text ? [] : [[code.path, text] as const])),
    );
  const functions = (isWanted: (fn: ChangedFunction) => boolean) =>
    rewrite(({ code, functions }) =>
      insert(
        code.source.text,
        functions.filter(isWanted).flatMap(({ node }) => code.edits.empty(node, code.source, code.path)),
      ),
    );
  const all = change.files.flatMap((file) => file.functions);
  return [
    functions(({ isNew }) => isNew),
    ...(all.every(({ isNew }) => isNew) ? [] : [functions(() => true)]),
    rewrite((file) => applyTextEdits(file.code.source.text, emptyValues(file, changedLines(change, file.code.path)))),
  ].filter(({ size }) => size > 0);
}

function emptyValues({ code, items }: ChangedCode, lines: Set<number>): TextEdit[] {
  const isValue = (node: Node) =>
    code.edits.nodes.values.includes(node.parent?.type ?? '') &&
    /^(value|right|arguments|default_value)$/.test(node.field ?? '');
  // Two empty keys would clash, and a pattern or a type must stay what it is.
  const isFixed = (node: Node) =>
    code.isFunction(node) || code.isType(node) || code.isWiring(node) || /^(key|type|length)$/.test(node.field ?? '');
  return items
    .flatMap((item) => [...code.walk(item, (node) => !isFixed(node) && otherLiteral(code, node) === undefined)])
    .filter((node) => lines.has(node.line) && !isFixed(node) && (isValue(node) || ancestor(node, isValue)))
    .flatMap((node): TextEdit[] => {
      const other = otherLiteral(code, node);
      return other ? [[node.start, node.end, other]] : [];
    });
}

/** Runs tests on one emptied tree after another, until one of them fails. Gives each test's results, by its key. */
export async function runEmptied(
  scratch: Scratch,
  ways: Map<string, string>[],
  tests: Fixed[],
  plan: Pick<ScratchPlan, 'suites' | 'only' | 'limitMs'>,
): Promise<Map<string, EmptiedResult[]>> {
  const results = new Map(tests.map((test): [string, EmptiedResult[]] => [testKey(test), []]));
  for (const texts of ways) {
    const tree = await scratch.rewrite(scratch.head.commit, texts);
    const outcomes = toOutcomes(
      await scratch.run({ ...plan, state: 'before', side: 'head', tree, label: 'new code emptied' }),
    );
    for (const test of tests) results.get(testKey(test))?.push(resultIn(outcomes, test));
    if ([...results.values()].some((own) => own.includes('failed'))) break;
  }
  return results;
}

function resultIn(outcomes: CheckOutcomes, test: Fixed): EmptiedResult {
  const outcome = outcomes.get(test.check);
  if (!outcome) return 'no result';
  // After a build that failed, any test may fail for want of its output.
  const builds = [...outcomes.values()].every(
    ({ result: { run } }) => run.kind !== 'build' || run.outcome === 'passed',
  );
  if (test.before === 'exit code') {
    if (outcome.result.run.outcome === 'passed') return 'passed';
    return builds && outcome.condition === 'failed' && !isEnvironmental(outcome.result) ? 'failed' : 'no result';
  }
  const namesakes = outcome.cases.filter((one) => testKey(one) === testKey(test));
  const failure = namesakes.find(({ status }) => status === 'failed');
  if (!failure) return namesakes.some(({ status }) => status === 'passed') ? 'passed' : 'no result';
  if (!builds) return 'no result';
  return failure.message?.includes(NO_VALUE) ? 'called' : 'failed';
}
