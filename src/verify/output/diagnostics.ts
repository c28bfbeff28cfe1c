import { posix } from 'node:path';
import { collect, matcher } from '../../ecosystems/index.ts';
import { plainOutput } from './plain.ts';

/** One problem that a linter, compiler or formatter reports. A formatter may give only the file. */
export interface Diagnostic {
  /** As the tool printed it, which may be from a folder below the root. */
  path: string;
  line?: number | undefined;
  message: string;
}

/** What a red check's output says. */
export interface Diagnostics {
  /** Those that make it red. */
  found: Diagnostic[];
  /** Whether fixing one of them can bring others to light. */
  stopsEarly: boolean;
  /** Whether the tool or the sandbox left some out. */
  capped: boolean;
  /** The number of errors by the tool's own count. */
  total?: number | undefined;
}

const PATH = String.raw`(?<path>[^\s:"'(\[#|>][^:"'\n]*?\.[A-Za-z]\w*|[\w./-]*[A-Za-z]file)`;
const SEVERITY = '(?<severity>(?:fatal )?error|warning|note|info|hint|remark)';
const FILE_ALONE = /^(?:\.?\/)?[\w@.][\w@./+()[\]-]*\.[A-Za-z]\w*$/;
const HEADING = /^\S.*\.[A-Za-z]\w*$/;

/** A line belongs to the first shape that matches it. */
const SHAPES = [
  ...collect(({ output }) => output?.diagnostics),
  // GitHub's workflow commands.
  /^::(?<severity>error|warning|notice) (?=.*\bfile=(?<path>.+?)(?:,|::))(?=(?:.*\bline=(?<line>\d+))?)(?=(?:.*\bcol=(?<column>\d+))?).*?::(?<message>.*)/gm,
  // A heading, with the place after an arrow on the next line.
  /^(?:(?<severity>error|warning|note|help|info)(?:: |(?=\[)))?(?<message>\S.*)\n *--> (?<path>.+?):(?<line>\d+):(?<column>\d+)$/gm,
  // `path:1:2: error: message`, `path:1:2 - error message` and `path(1,2): error message`.
  new RegExp(
    String.raw`^${PATH}[:(](?<line>\d+)(?:[:,](?<column>\d+))?\)?(?::| -) (?:${SEVERITY}:? )?(?<message>\S.*)`,
    'gm',
  ),
  // A formatter's diff.
  /^--- .*\n\+\+\+ (?:b\/)?(?<path>[^\t\n]+)/gm,
];

const deniesWarnings = matcher(({ output }) => output?.deniesWarnings);
const isRedForWarnings = matcher(({ output }) => output?.redForWarnings);
const stopsEarly = matcher(({ output }) => output?.stopsEarly, /^g?make(?:\[\d+\])?: \*\*\* /m);
const isCapped = matcher(({ output }) => output?.capped, /^\[\d+ bytes of output omitted\]$/m);

/** Reads the output of a check that is red. */
export function readDiagnostics(command: string, log: string): Diagnostics {
  const text = plainOutput(log);
  const all = parse(text, /fmt|format|list-different| -l\b/i.test(`${command}\n${text}`));
  const errors = all.filter(({ severity }) => /error|^[e×✖x]$/.test(severity));
  const warnings = all.filter(({ severity }) => /^(?:warn|[w!⚠]$)/.test(severity));
  const warningsCount = deniesWarnings(command) || (errors.length === 0 && isRedForWarnings(text));
  // Build tools repeat their errors in a summary, and compile a file once for each target.
  const distinct = new Map(
    [...errors, ...(warningsCount ? warnings : [])].map(({ path, line, column, message }) => [
      [path, line, column, message].join('\0'),
      { path, line, message },
    ]),
  );
  const total = /^Found (\d+) errors?\b/m.exec(text)?.[1];
  return {
    found: [...distinct.values()],
    stopsEarly: stopsEarly(text) || /&&|\n|;/.test(command.trim()),
    capped: isCapped(text),
    total: total ? Number(total) : undefined,
  };
}

function parse(text: string, mayListFiles: boolean) {
  const matches = new Map<number, Record<string, string | undefined>>();
  for (const shape of SHAPES) {
    for (const { index, groups = {} } of text.matchAll(shape)) if (!matches.has(index)) matches.set(index, groups);
  }
  const found: Record<string, string | undefined>[] = [];
  const listed: typeof found = [];
  let heading: string | undefined;
  let offset = 0;
  for (const line of text.split('\n')) {
    const groups = matches.get(offset);
    offset += line.length + 1;
    if (groups) found.push({ ...groups, path: groups.path ?? heading });
    else if (HEADING.test(line)) heading = line;
    if (mayListFiles && FILE_ALONE.test(line)) listed.push({ path: line });
  }
  // Some formatters print nothing but the names of the files that they would change.
  return (found.length > 0 ? found : listed).flatMap(({ path, line, column, severity = 'error', message }) =>
    path
      ? {
          path: posix.normalize(path),
          line: line ? Number(line) : undefined,
          column,
          severity: severity.toLowerCase(),
          message: message?.replace(/\s+/g, ' ') ?? 'is not formatted',
        }
      : [],
  );
}
