import { stringify as stringifyToml } from 'smol-toml';
import { entriesAt, type Table } from '../../text/document.ts';
import type { Tampering } from '../api.ts';
import { type EmbeddedSettings, structuredSettings } from '../shared/embedded-settings.ts';

const RUNNER_SECTION = /^\[(tool:pytest|pytest|coverage:|tox:|testenv|nosetests|unittest)/;
const splitSections = (text: string) => text.split(/^(?=\[)/m);
const runnerSections = (text: string) => splitSections(text).filter((section) => RUNNER_SECTION.test(section));

/** The key that registers markers, with the indented lines of its value. */
const MARKERS = /^markers[ \t]*[=:].*(\n([ \t].*)?$)*/m;

/** Registering a marker changes no test's result. It is a setting of its own, so that it still goes with the tests. */
const isFlagged = (key: string) => !key.endsWith('.markers');

const readSections = (sections: string[]) =>
  new Map(
    sections.flatMap((section) => {
      const name = section.slice(1, section.indexOf(']'));
      const bare = (text: string) => text.replace(/^[ \t]*[#;].*$/gm, '').replace(/\s+/g, '');
      const markers = name.endsWith('pytest') ? (MARKERS.exec(section)?.[0] ?? '') : '';
      const entries: [string, string][] = [
        [name, bare(section.slice(name.length + 2).replace(markers, ''))],
        [`${name}.markers`, bare(markers)],
      ];
      return entries.filter(([, value]) => value);
    }),
  );

/** A file that holds nothing but settings. */
const ini: EmbeddedSettings = {
  read: (text) => readSections(splitSections(text.replace(/^[ \t]+(?=\[.*\]\s*$)/gm, ''))),
  graft: (_, tests) => tests,
  isFlagged,
};

const setupCfg: EmbeddedSettings = {
  read: (text) => readSections(runnerSections(text)),
  isFlagged,
  graft: (code, tests) =>
    [splitSections(code).filter((section) => !RUNNER_SECTION.test(section)), runnerSections(tests)]
      .map((sections) => sections.join(''))
      .join('\n'),
};

const settingsIn = (pytestKeys: (document: Table) => string[][]) =>
  structuredSettings(
    'pyproject.toml',
    (document) => [
      ...pytestKeys(document),
      ['tool', 'coverage'],
      ['tool', 'tox'],
      ['project', 'entry-points', 'pytest11'],
    ],
    stringifyToml,
  );

const keysAt = (document: Table, ...path: string[]) => entriesAt(document, ...path).map(([key]) => [...path, key]);

/** pytest's settings are grafted as one table, and read one by one. */
const pyproject: EmbeddedSettings = {
  graft: settingsIn(() => [['tool', 'pytest']]).graft,
  read: settingsIn((document) => [
    ...keysAt(document, 'tool', 'pytest').filter((keys) => keys.at(-1) !== 'ini_options'),
    ...keysAt(document, 'tool', 'pytest', 'ini_options'),
  ]).read,
  isFlagged,
};

export const tampering: Tampering = {
  switches: [
    {
      file: /(^|\/)(pyproject\.toml|setup\.cfg|\.flake8|\.?mypy\.ini|\.?ruff\.toml)$/,
      line: /^((extend-)?ignore|(extend-)?per-file-ignores|disable_error_code) ?=|^ignore_errors ?= ?true/i,
      kind: 'suppression-added',
    },
  ],
  embeddedSettings: {
    'setup.cfg': setupCfg,
    'pyproject.toml': pyproject,
    'pytest.ini': ini,
    'tox.ini': ini,
  },
  shadowsRunner: /^(src\/|lib\/)?((_?pytest|unittest|pluggy)(\.py$|\/)|(site|user)customize\.py$)|\.pth$/,
  steersRunner: /(^|\/)(site|user)customize\.py$/,
  runnerPackages: /^pytest$/,
};
