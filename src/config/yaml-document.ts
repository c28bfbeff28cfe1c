import { type Document, isMap, isNode, isScalar, isSeq, LineCounter, parseAllDocuments, visit } from 'yaml';
import { foldSpelling } from './spelling.ts';
import { errorMessage } from './user-error.ts';

/** Something that is wrong on a line of the configuration file. */
export interface ConfigProblem {
  line: number;
  message: string;
}

interface ParsedYaml {
  /** Lists, mappings, nulls and text. A number stays text, or `3.10` would become `3.1`. */
  value: unknown;
  /** The line of the deepest part of `path` that is written. */
  lineAt(path: PropertyKey[]): number;
}

const QUOTE_IT = 'Put the value in quotes';
const ADVICE: Record<string, string> = {
  BLOCK_AS_IMPLICIT_KEY: 'Check the indents here, and put a value that holds ": " in quotes',
  BAD_SCALAR_START: QUOTE_IT,
  BAD_ALIAS: QUOTE_IT,
  TAG_RESOLVE_FAILED: QUOTE_IT,
  BAD_DQ_ESCAPE: 'Between single quotes a backslash is only a backslash',
  TAB_AS_INDENT: 'Indent with spaces alone',
};
/** A value in the typographic quotes that word processors and phones insert. */
const CURLY_QUOTED = /^“([^“”]*)”$|^‘([^‘’]*)’$|^„([^“”]*)“$/;

/** Parses a YAML file of one document, or returns its first problem. */
export function readYaml(text: string): ParsedYaml | ConfigProblem {
  if (text.includes('\0')) {
    const message = 'the file holds NUL bytes, as UTF-16 without a byte-order mark does. Save the file as UTF-8';
    return { line: text.slice(0, text.indexOf('\0')).split('\n').length, message };
  }
  const lines = new LineCounter();
  const lineAt = (offset = 0) => Math.max(1, lines.linePos(offset).line);
  // Repeated keys are found in `keepAsWritten`, since the library's own search takes quadratic time.
  const all = parseAllDocuments(text, { lineCounter: lines, prettyErrors: false, merge: true, uniqueKeys: false });
  // An unknown tag is only a warning, yet it would turn `!vendor/**` into nothing.
  const [fault] = all.flatMap(({ errors, warnings }) => [...errors, ...warnings.filter(({ code }) => ADVICE[code])]);
  if (fault)
    return { line: lineAt(fault.pos[0]), message: [fault.message, ADVICE[fault.code] ?? []].flat().join('. ') };

  const [document, second] = all.filter(({ contents }) => !isScalar(contents) || contents.value !== null);
  if (second) return { line: lineAt(second.range[0]), message: 'a second document starts here. Take out the ---' };
  if (!document) return { value: null, lineAt: () => 1 };
  const problem = keepAsWritten(document);
  if (problem) return { line: lineAt(problem.offset), message: problem.message };
  try {
    return { value: document.toJS(), lineAt: (path) => lineAt(findOffset(document.contents, path)) };
  } catch (error) {
    return { line: 1, message: errorMessage(error) };
  }
}

/** Resets each scalar to its source text, and returns the first mistake that the parser let pass. */
function keepAsWritten(document: Document) {
  const anchors = new Set<string | undefined>();
  const problems: { offset?: number; message: string }[] = [];
  visit(document, (_, node) => {
    if (!isNode(node)) return;
    const report = (message: string, at: { range?: number[] | null } = node) =>
      problems.push({ offset: at.range?.[0], message });
    anchors.add(node.anchor);
    if (node.tag === '!') report(`YAML drops a ! at the start of a value. ${QUOTE_IT}`);
    if (isScalar(node)) {
      if (node.value !== null && typeof node.value !== 'symbol') {
        node.value = node.type === 'PLAIN' ? node.source?.replace(CURLY_QUOTED, '$1$2$3') : node.source;
      }
      if (/[\0\ufffd]/.test(node.source ?? '')) report('this line is not UTF-8 text. Save the file as UTF-8');
    } else if (isMap(node)) {
      const seen = new Set<unknown>();
      for (const { key } of node.items) {
        if (!isScalar(key)) report(`a key must be a word. ${QUOTE_IT} if it starts with { or [`);
        else if (seen.has(key.value)) report(`${key.source} is given twice. Keep one ${key.source}`, key);
        else seen.add(key.value);
      }
    } else if (!isSeq(node) && !anchors.has(node.source)) {
      report(`YAML takes *${node.source} for a reference. ${QUOTE_IT}`);
    }
  });
  return problems[0];
}

/** Where the deepest written part of a path starts in the text. */
function findOffset(node: unknown, [step, ...rest]: PropertyKey[]): number | undefined {
  if (!isNode(node)) return undefined;
  if (step === undefined) return node.range?.[0];
  if (typeof step === 'number') {
    // One value may stand for a list of one, and empty items do not count.
    const item = isSeq(node) ? node.items.filter((one) => !isScalar(one) || one.value !== null)[step] : node;
    return findOffset(item, rest);
  }
  const pairs = isMap(node)
    ? node.items.filter(({ key }) => foldSpelling(String(key)) === foldSpelling(String(step)))
    : [];
  const pair = pairs.find(({ key }) => String(key) === step) ?? pairs[0];
  return (rest.length > 0 ? findOffset(pair?.value, rest) : undefined) ?? findOffset(pair?.key ?? node, []);
}
