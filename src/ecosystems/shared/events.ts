import { z } from 'zod';
import type { ReportFiles } from './report-files.ts';
import type { TestReport } from './runner.ts';
import { linesNamed } from './traces.ts';

const event = z.discriminatedUnion('event', [
  z.object({ event: z.literal('begin') }),
  z.object({
    event: z.literal('test'),
    name: z.string(),
    file: z.string().nullish(),
    status: z.enum(['passed', 'failed', 'skipped', 'listed']),
    message: z.string().nullish(),
    line: z.number().nullish(),
    /** The frames of its stack, innermost first, where the probe gives no `line`. */
    trace: z.string().optional(),
  }),
  z.object({ event: z.literal('load'), file: z.string().nullish(), message: z.string() }),
  z.object({ event: z.literal('end') }),
  z.object({ event: z.literal('lingered') }),
]);

/** The lines of `text` that are JSON and fit the schema. */
export function jsonLines<T>(text: string, schema: z.ZodType<T>): T[] {
  return text.split('\n').flatMap((line) => {
    try {
      return line.startsWith('{') ? [schema.parse(JSON.parse(line))] : [];
    } catch {
      return [];
    }
  });
}

/** What one of the probes in a JavaScript or Python runner wrote. */
export function parseEvents(text: string, relative: ReportFiles['relative']): TestReport | undefined {
  const [first, ...events] = jsonLines(text, event);
  if (first?.event !== 'begin') return undefined;
  const report: TestReport = { tests: [], loadFailures: [], complete: false };
  for (const item of events) {
    const file = 'file' in item && item.file ? relative(item.file) : undefined;
    if (item.event === 'end') report.complete = true;
    if (item.event === 'lingered') report.lingered = 1;
    if (item.event === 'load') report.loadFailures.push({ file, message: item.message });
    if (item.event !== 'test') continue;
    const line = item.line ?? linesNamed(item.trace, file).at(-1);
    report.tests.push({ name: item.name, file, status: item.status, message: item.message ?? undefined, line });
  }
  return report;
}

/** A report for each process that wrote events into the folder, in the order that they began. */
export async function readEvents(files: ReportFiles, folder: string): Promise<TestReport[]> {
  const reports: TestReport[] = [];
  for (const path of await files.scratch.list(folder)) {
    const report = path.endsWith('.events') && parseEvents((await files.scratch.read(path)) ?? '', files.relative);
    if (report) reports.push(report);
  }
  return reports;
}
