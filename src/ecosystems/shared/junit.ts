import { XMLParser, XMLValidator } from 'fast-xml-parser';
import { BadReport } from './report-files.ts';
import type { TestReport, TestResult } from './runner.ts';

interface Element {
  tag: string;
  attributes: Record<string, string | undefined>;
  children: Element[];
  text: string;
}

const parser = new XMLParser({
  preserveOrder: true,
  ignoreAttributes: false,
  attributeNamePrefix: '',
  parseTagValue: false,
  processEntities: false,
  cdataPropName: '#cdata',
});

/** Reads any JUnit XML. `locate` makes a test's `file` attribute relative to the checkout. */
export function parseJUnit(xml: string, locate: (file: string) => string | undefined): TestReport {
  const report: TestReport = { tests: [], loadFailures: [], complete: true };
  const visit = (element: Element, suites: string[], suiteFile?: string) => {
    const { tag, attributes, children } = element;
    const { name = '', classname, file: path = suiteFile } = attributes;
    if (tag === 'error' || tag === 'failure') {
      // Outside any test, it says that a suite could not be loaded or set up.
      report.loadFailures.push({ file: path ? locate(path) : undefined, message: failureMessage(element) });
      return;
    }
    if (tag !== 'testcase') {
      const inner = tag === 'testsuite' && name && name !== path ? [...suites, name.slice(0, 200)] : suites;
      const [tests, loadFailures] = [report.tests.length, report.loadFailures.length];
      for (const child of children) visit(child, inner, path);
      const isSuite = tag.startsWith('testsuite') && report.loadFailures.length === loadFailures;
      // A suite with no tests may only sum up the others.
      const counted = report.tests.length > tests ? report.tests.slice(tests) : report.tests;
      if (isSuite && hidesResults(attributes, counted)) report.complete = false;
      return;
    }
    const file = path ? locate(path) : undefined;
    const outcome = readOutcome(element);
    // Node's own reporter gives every test the class "test", and Bun's gives the suites in reverse.
    const scope = classname && classname !== 'test' && suites.length < 2 ? [classname] : suites;
    if (outcome.message?.startsWith('collection failure')) report.loadFailures.push({ file, message: outcome.message });
    else report.tests.push({ name: [...scope, name].join(' > '), file, ...outcome });
  };
  const roots = readXml(xml).filter(({ tag }) => tag === 'testsuites' || tag === 'testsuite');
  if (roots.length === 0) throw new BadReport('The test report is XML, but not JUnit XML.');
  for (const root of roots) visit(root, []);
  return report;
}

/** Words that runners put in a test's `status` or `result`. GoogleTest writes `run` and `completed`, CTest `run`. */
const PASSED = /^(pass(ed)?|ok|success(ful)?|succeeded|run|completed?|)$/i;
const FAILED = /^(fail(ed|ure)?|error(ed)?|broken|crashed|time(d[ _-]?)?out)$/i;
/** A test that passed only on another try has shown nothing. */
const NOT_A_PASS = /^(skip(ped)?|ignored|disabled|pending|incomplete|(flaky|rerun)(Failure|Error))$/;

/** A test has passed only if nothing says otherwise. One with a status that is not known counts as skipped. */
function readOutcome({ attributes, children }: Element): Pick<TestResult, 'status' | 'message'> {
  const failure = children.find(({ tag }) => tag === 'failure' || tag === 'error');
  const skipped = children.find(({ tag }) => NOT_A_PASS.test(tag));
  if (failure && skipped?.attributes.type !== 'todo') return { status: 'failed', message: failureMessage(failure) };
  const words = [attributes.status, attributes.result].map((word = '') => word.trim());
  if (!skipped && words.some((word) => FAILED.test(word))) return { status: 'failed' };
  const isMarked = ['skipped', 'ignored', 'disabled'].some((key) => /^(true|1|yes)$/i.test(attributes[key] ?? ''));
  return { status: skipped || isMarked || !words.every((word) => PASSED.test(word)) ? 'skipped' : 'passed' };
}

function failureMessage({ attributes: { message = '' }, text }: Element): string {
  return text.includes(message) ? text : `${message}\n${text}`;
}

/** Whether a suite's totals count failures or skips that none of its tests shows. Some runners list no skipped test. */
function hidesResults(totals: Element['attributes'], tests: TestResult[]): boolean {
  const total = (...keys: string[]) => Math.max(...keys.map((key) => Number(totals[key]) || 0));
  const count = (wanted: TestResult['status']) => tests.filter(({ status }) => status === wanted).length;
  const listsAll = Number(totals.tests) === tests.length;
  const hidesSkips = listsAll && count('passed') > 0 && total('skipped', 'skips', 'disabled') > count('skipped');
  return hidesSkips || (total('failures', 'errors') > 0 && count('passed') === tests.length);
}

function readXml(xml: string): Element[] {
  if (declaresEntities(xml))
    throw new BadReport('The test report declares a document type or entities, which is refused.');
  try {
    if (XMLValidator.validate(xml.trimStart()) === true) return parser.parse(xml).map(toElement);
  } catch {
    // Too deeply nested, or using a reserved name: as unreadable as what the validator refuses.
  }
  throw new BadReport('The test report is not well-formed XML; it may have been cut short.');
}

/** A test's captured output, which lies in CDATA, may well hold an HTML page. */
function declaresEntities(xml: string): boolean {
  const pattern = /<!(\[CDATA\[|DOCTYPE|ENTITY)/gi;
  for (let match = pattern.exec(xml); match; match = pattern.exec(xml)) {
    if (!match[1]?.startsWith('[')) return true;
    pattern.lastIndex = xml.indexOf(']]>', match.index) + 1 || xml.length;
  }
  return false;
}

function toElement(node: Record<string, unknown>): Element {
  const tag = Object.keys(node).find((key) => key !== ':@') ?? '';
  const content = node[tag];
  if (!Array.isArray(content)) return { tag, attributes: {}, children: [], text: decode(String(content)) };
  if (tag === '#cdata') return { tag, attributes: {}, children: [], text: String(content[0]?.['#text'] ?? '') };
  const children = content.map(toElement);
  const attributes = Object.entries(node[':@'] ?? {}).map(([key, value]) => [key, decode(String(value))]);
  const text = children.map((child) => (child.tag.startsWith('#') ? child.text : '')).join('');
  return { tag, attributes: Object.fromEntries(attributes), children, text };
}

const NAMED: Record<string, string> = { lt: '<', gt: '>', amp: '&', quot: '"', apos: "'" };

function decode(text: string): string {
  return text.replace(
    /&(lt|gt|amp|quot|apos|#\d{1,6}|#x[\da-fA-F]{1,5});/g,
    (_, name: string) => NAMED[name] ?? String.fromCodePoint(Number(`0${name.slice(1)}`)),
  );
}
