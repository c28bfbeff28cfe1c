import { stringify as stringifyToml } from 'smol-toml';
import { canonical, entriesAt, isTable, parseDocument, type Table, valueAt } from '../../text/document.ts';
import { fileName } from '../../text/lines.ts';

/** A manifest that holds a runner's settings among other things. */
interface Manifest {
  /** The settings by name, each in a form that ignores layout. Nothing if the file does not parse. */
  read(text: string): Map<string, string> | undefined;
  /** `code` with the settings of `tests`. Both parse. */
  graft(code: string, tests: string): string;
}

function structured(name: string, keysOf: (document: Table) => string[][], print: (table: Table) => string): Manifest {
  const present = (document: Table) => keysOf(document).filter((keys) => valueAt(document, keys) !== undefined);
  return {
    read(text) {
      const document = parseDocument(name, text);
      return document && new Map(present(document).map((keys) => [keys.join('.'), canonical(valueAt(document, keys))]));
    },
    graft(code, tests) {
      const [target = {}, source = {}] = [parseDocument(name, code), parseDocument(name, tests)];
      for (const keys of [...present(target), ...present(source)]) assign(target, keys, valueAt(source, keys));
      return `${print(target)}\n`;
    },
  };
}

function assign(table: Table, [key = '', ...rest]: string[], value: unknown): void {
  if (rest.length > 0) {
    const inner = table[key];
    table[key] = isTable(inner) ? inner : {};
    assign(table[key] as Table, rest, value);
  } else if (value === undefined) delete table[key];
  else table[key] = value;
}

const RUNNER_SECTION = /^\[(tool:pytest|pytest|coverage:|tox:|testenv|nosetests|unittest)/;
const sectionsOf = (text: string) => text.split(/^(?=\[)/m);
const runnerSections = (text: string) => sectionsOf(text).filter((section) => RUNNER_SECTION.test(section));

const setupCfg: Manifest = {
  read: (text) =>
    new Map(
      runnerSections(text).map((section) => [
        section.slice(1, section.indexOf(']')),
        section.replace(/^[ \t]*[#;].*$/gm, '').replace(/\s+/g, ''),
      ]),
    ),
  graft: (code, tests) =>
    [sectionsOf(code).filter((section) => !RUNNER_SECTION.test(section)), runnerSections(tests)]
      .map((sections) => sections.join(''))
      .join('\n'),
};

export const TEST_SCRIPT = /^(pre|post)?(tests?|unit|spec|e2e|jest|vitest|mocha|cover|coverage)($|[:_-])|[:_-]tests?$/;

const MANIFESTS = new Map<string, Manifest>([
  ['setup.cfg', setupCfg],
  [
    'package.json',
    structured(
      'package.json',
      (document) => [
        ...['jest', 'mocha', 'ava', 'tap', 'nyc', 'c8'].map((key) => [key]),
        ...entriesAt(document, 'scripts').flatMap(([name]) => (TEST_SCRIPT.test(name) ? [['scripts', name]] : [])),
      ],
      (document) => JSON.stringify(document, null, 2),
    ),
  ],
  [
    'pyproject.toml',
    structured(
      'pyproject.toml',
      () => [...['pytest', 'coverage', 'tox'].map((key) => ['tool', key]), ['project', 'entry-points', 'pytest11']],
      stringifyToml,
    ),
  ],
]);

export const manifestAt = (path: string): Manifest | undefined => MANIFESTS.get(fileName(path));
