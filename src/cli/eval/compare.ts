import { compare } from '../../eval/report/compare.ts';
import { readReport, writeComparison } from '../../eval/report/files.ts';
import { describeComparison, figuresText } from '../../eval/report/wording.ts';
import { printable } from '../../report/sanitize.ts';

/** `patchproof eval compare`. Two folders with the same name are told apart by their paths. */
export async function compareCommand(first: string, second: string, { out }: { out: string }): Promise<number> {
  const [one, other] = [await readReport(first), await readReport(second)];
  const comparison =
    one.name === other.name ? compare({ ...one, name: first }, { ...other, name: second }) : compare(one, other);
  const page = await writeComparison(out, comparison);
  const sides = comparison.sides.map((side) => `${side.name}\n${figuresText(side)}`).join('');
  console.log(
    printable(
      `${sides}${describeComparison(comparison)}\nThe comparison is ${page}, with its data in comparison.json.`,
    ),
  );
  return 0;
}
