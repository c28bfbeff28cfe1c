import { posix } from 'node:path';
import { addedLines, type ChangedFile, fileName } from '../../text/lines.ts';
import { formatOrigin } from '../../text/origin.ts';
import { count, oneLine } from '../../text/strings.ts';
import { type Diagnostic, type Diagnostics, readDiagnostics } from '../output/diagnostics.ts';
import { pairUp } from '../tampering/pairing.ts';
import { type Comparison, type Findings, listSome } from './findings.ts';
import type { CheckOutcome } from './outcome.ts';

type JudgedCheck = Pick<Comparison['checks'][number], 'name' | 'cwd' | 'command' | 'outsideCi'>;

/** A diagnostic under its file's name on head. */
interface Located extends Diagnostic {
  /** Its file, if the change touches that. */
  file?: ChangedFile | undefined;
  /** The text of its line, where the file is known. */
  source?: string | undefined;
}

/** Compares a check that is red on both sides by its diagnostics. Nothing if head's output has none that can be read. */
export function judgeDiagnostics(
  check: JudgedCheck,
  base: CheckOutcome,
  head: CheckOutcome,
  files: ChangedFile[],
): Partial<Findings> | undefined {
  const before = readDiagnostics(check.command, base.result.log);
  const after = readDiagnostics(check.command, head.result.log);
  if (after.found.length === 0) return undefined;
  const subject = `The check "${check.name}" is red on the base too`;
  const { lost, gained: all } = pairDiagnostics(
    locate(before, 'before', check, files),
    locate(after, 'after', check, files),
  );
  // Such a linter is not run again without the suites, whose reports it may complain of.
  const gained = check.outsideCi ? all.filter(({ file }) => file) : all;

  // If the base's output is not the whole story, only a line that the change wrote is sure to be its fault.
  const isPartial = before.found.length === 0 || before.capped || (before.stopsEarly && lost.length > 0);
  const fresh = isPartial ? gained.filter(writtenByChange()) : gained;
  if (fresh.length > 0)
    return { failures: [`${subject}, but reports ${count(fresh.length, 'new problem')} on head: ${describe(fresh)}`] };
  if (before.capped && after.capped && before.total && after.total && after.total > before.total)
    return { failures: [`${subject}, but counts ${after.total} errors on head and ${before.total} on the base.`] };

  const doubtful = gained.filter(({ file }) => file);
  if (doubtful.length > 0) {
    const remedy = 'Fix them, or make the check pass on the base.';
    return {
      gaps: [
        `${subject}, and did not get far enough there to tell whether these are new: ${describe(doubtful)} ${remedy}`,
      ],
    };
  }
  if (gained.length > 0)
    return {
      notVerified: [
        `${subject}, and gets further on head, to files that the change does not touch: ${describe(gained)}`,
      ],
    };
  const limit = after.capped || after.stopsEarly ? ' It may not have shown all that is wrong.' : '';
  return {
    notVerified: [`${subject}. It reports ${count(after.found.length, 'problem')} on head, and no new one.${limit}`],
  };
}

/** Pairs each old diagnostic with at most one on head, so that a second of the same kind is left over. */
function pairDiagnostics(before: Located[], after: Located[]) {
  // Messages hold line numbers and measures, as in "line too long (93 > 88)". The digits of a rule's code stay.
  const wording = ({ message }: Located) => message.replace(/(?<![A-Za-z]\d*)\d+/g, '#');
  const place = ({ file, source, line }: Located) => (file ? source : line);
  const rule = ({ message }: Located) => /^\[?[A-Z]+\d+|[\w@/-]+(?=[\])]?$)/.exec(message.slice(0, 300))?.[0];
  return pairUp(before, after, [
    (one) => `${one.path}\0${wording(one)}\0${place(one)}`,
    (one) => `${one.path}\0${wording(one)}`,
    // The same rule on the same code, where the message quotes a name or a type that has changed elsewhere.
    (one) => (place(one) && rule(one) ? `${one.path}\0${rule(one)}\0${place(one)}` : undefined),
    // Code that moved to another file.
    (one) => (one.source ? `${wording(one)}\0${one.source}` : undefined),
  ]);
}

function locate(
  { found }: Diagnostics,
  side: 'before' | 'after',
  { cwd }: JudgedCheck,
  files: ChangedFile[],
): Located[] {
  const pathOn = ({ path, from }: ChangedFile) => (side === 'before' ? (from ?? path) : path);
  const byName = Map.groupBy(files, (file) => fileName(pathOn(file)));
  return [...Map.groupBy(found, ({ path }) => path)].flatMap(([printed, diagnostics]) => {
    const namesakes = byName.get(fileName(printed)) ?? [];
    const file =
      namesakes.find((one) => pathOn(one) === posix.join(cwd, printed)) ??
      namesakes.find((one) => pathOn(one) === printed) ??
      // A script may run the tool in a folder of its own.
      namesakes.find((one) => pathOn(one).endsWith(`/${printed}`));
    const lines = file?.[side].split('\n');
    return diagnostics.map((one) => ({
      ...one,
      path: file?.path ?? printed,
      file,
      source: lines?.[(one.line ?? 0) - 1]?.trim(),
    }));
  });
}

function writtenByChange(): (diagnostic: Located) => boolean {
  const added = new Map<ChangedFile, Set<string>>();
  return ({ file, source }) => {
    if (!file) return false;
    if (!added.has(file)) added.set(file, new Set(addedLines(file).map(({ text }) => text)));
    return file.status === 'added' || !!added.get(file)?.has(source ?? '');
  };
}

function describe(diagnostics: Located[]): string {
  const each = diagnostics.map(
    ({ path, line, message }) => `${formatOrigin({ path, line })} (${oneLine(message, 160)})`,
  );
  return `${listSome(each, 5)}.`;
}
