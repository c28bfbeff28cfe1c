import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { errorMessage, UserError } from '../../config/user-error.ts';
import { type Report, report } from '../results.ts';
import { readIfPresent } from '../tasks/json-lines.ts';
import type { ReportComparison } from './compare.ts';
import { computeFigures } from './figures.ts';
import { comparisonPage, reportPage } from './page.ts';

/** Writes `name`.json and `name`.html, and returns the page's path. */
async function write(folder: string, name: string, data: object, page: string): Promise<string> {
  const path = join(folder, name);
  try {
    await mkdir(folder, { recursive: true });
    await writeFile(`${path}.json`, `${JSON.stringify(data, null, 2)}\n`);
    await writeFile(`${path}.html`, page);
  } catch (error) {
    throw new UserError(`The ${name} cannot be written: ${errorMessage(error)}`, 'Give a writable folder as --out.');
  }
  return `${path}.html`;
}

export function writeReport(folder: string, written: Report): Promise<string> {
  const { results, unusable, ...head } = written;
  const data = { ...head, figures: computeFigures(written), results, unusable };
  return write(folder, 'report', data, reportPage(written));
}

export function writeComparison(folder: string, comparison: ReportComparison): Promise<string> {
  const { sides, ...split } = comparison;
  const [first, second] = sides.map((side) => ({
    name: side.name,
    models: side.models,
    figures: computeFigures(side),
  }));
  const data = { version: 1, kind: sides[0].kind, tasks: sides[0].results.length, first, second, ...split };
  return write(folder, 'comparison', data, comparisonPage(comparison));
}

export async function readReport(folder: string): Promise<Report> {
  const path = join(folder, 'report.json');
  const text = await readIfPresent(path);
  try {
    return report.parse(JSON.parse(text ?? ''));
  } catch {
    throw new UserError(
      `${path} ${text === undefined ? 'does not exist' : 'is not a report of this version of Patchproof'}.`,
      'Name the --out folder of `patchproof eval run` or `eval review`; running that again writes its report anew.',
    );
  }
}
