import { parseJUnit } from '../../ecosystems/shared/junit.ts';
import { BadReport, type ReportFiles } from '../../ecosystems/shared/report-files.ts';
import type { TestReport } from '../../ecosystems/shared/runner.ts';
import { isTap, parseTap } from '../../ecosystems/shared/tap.ts';

const isJUnit = (text: string) => text.trimStart().startsWith('<') && /<test(suites?|case)\b/.test(text);

/** Removes the reports that a check's `report` names, before it runs, so that a committed or stale one cannot count. */
export async function clearNamedReports(pattern: string, { checkout }: ReportFiles): Promise<void> {
  await checkout.remove(pattern);
  for (const path of await checkout.find(pattern)) {
    const text = (await checkout.read(path)) ?? '';
    if (isJUnit(text) || isTap(text)) await checkout.remove(path);
  }
}

/**
 * Reads a check's `report`: a file, a folder or a glob. A folder or glob may also take in other files, such as a coverage
 * report, which are passed over.
 */
export async function readNamedReports(pattern: string, { checkout, relative }: ReportFiles): Promise<TestReport[]> {
  const single = await checkout.read(pattern);
  if (single !== undefined) {
    if (single.trimStart().startsWith('<')) return [parseJUnit(single, relative)];
    if (isTap(single)) return [parseTap(single)];
    throw new BadReport(`${pattern} is neither JUnit XML nor TAP.`);
  }
  const reports: TestReport[] = [];
  for (const path of await checkout.find(pattern)) {
    const text = (await checkout.read(path)) ?? '';
    if (isJUnit(text)) reports.push(parseJUnit(text, relative));
    else if (isTap(text)) reports.push(parseTap(text));
    else if (text.trim() === '') throw new BadReport(`The report ${path} is empty.`);
  }
  return reports;
}
