import { NO_VALUE } from '../../ecosystems/shared/edits.ts';
import { ancestor, type Node } from '../../syntax/parser.ts';
import { applyTextEdits, type TextEdit } from '../../text/spans.ts';
import { type CheckOutcomes, isEnvironmental, testKey, toOutcomes } from '../judge/outcome.ts';
import type { Fixed } from '../judge/proof.ts';
import type { TestSelection } from '../states/selection.ts';
import type { ChangedCode, ChangedFunction } from './change/compare.ts';
import { insert } from './change/insert.ts';
import { changedLines, type ReadChange } from './change/read.ts';
import { otherLiteral } from './literals.ts';
import type { Scratch, ScratchPlan } from './scratch.ts';

/** What a test did with the new code emptied. `called` is a failure that any call would give, whatever it asserts. */
export type EmptiedResult = 'failed' | 'called' | 'passed' | 'no result';

/** The ways to empty a change's code, each as new texts by path. One with no texts does not apply. */
export interface Emptyings {
  functions: Map<string, string>;
  /** Fewer than all, for when the tests need the others in order to load. */
  newFunctions: Map<string, string>;
  /** The values that it sets outside functions. */
  values: Map<string, string>;
}

export function emptyings(change: ReadChange): Emptyings {
  const rewrite = (edit: (file: ChangedCode) => string) => {
    const texts = new Map<string, string>();
    for (const file of change.files) {
      const text = edit(file);
      if (text !== file.code.source.text) texts.set(file.code.path, text);
    }
    return texts;
  };
  const functions = (isWanted: (fn: ChangedFunction) => boolean) =>
    rewrite(({ code, functions }) => {
      const returns = functions.filter(isWanted).flatMap(({ node }) => code.edits.empty(node, code.source, code.path));
      return insert(code.source.text, returns);
    });
  const isAllNew = change.files.every((file) => file.functions.every(({ isNew }) => isNew));
  return {
    functions: functions(() => true),
    newFunctions: functions(({ isNew }) => isNew && !isAllNew),
    values: rewrite((file) =>
      applyTextEdits(file.code.source.text, emptyValues(file, changedLines(change, file.code.path))),
    ),
  };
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
  change: ReadChange,
  tests: Fixed[],
  plan: Pick<ScratchPlan, keyof TestSelection | 'limitMs'>,
): Promise<Map<string, EmptiedResult[]>> {
  const results = new Map(tests.map((test): [string, EmptiedResult[]] => [testKey(test), []]));
  if (tests.length === 0) return results;
  const any = (result: EmptiedResult) => [...results.values()].some((own) => own.includes(result));
  const run = async (texts: Map<string, string>) => {
    if (texts.size === 0 || any('failed')) return;
    const tree = await scratch.rewrite(scratch.head.commit, texts);
    const outcomes = toOutcomes(
      await scratch.run({ ...plan, state: 'before', side: 'head', tree, label: 'new code emptied' }),
    );
    for (const test of tests) results.get(testKey(test))?.push(resultIn(outcomes, test));
  };
  const { functions, newFunctions, values } = emptyings(change);
  await run(functions);
  if (any('no result')) await run(newFunctions);
  await run(values);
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
