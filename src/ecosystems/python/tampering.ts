import { stringify as stringifyToml } from 'smol-toml';
import type { Tampering } from '../api.ts';
import { type EmbeddedSettings, structuredSettings } from '../shared/embedded-settings.ts';

const RUNNER_SECTION = /^\[(tool:pytest|pytest|coverage:|tox:|testenv|nosetests|unittest)/;
const splitSections = (text: string) => text.split(/^(?=\[)/m);
const runnerSections = (text: string) => splitSections(text).filter((section) => RUNNER_SECTION.test(section));

const setupCfg: EmbeddedSettings = {
  read: (text) =>
    new Map(
      runnerSections(text).map((section) => [
        section.slice(1, section.indexOf(']')),
        section.replace(/^[ \t]*[#;].*$/gm, '').replace(/\s+/g, ''),
      ]),
    ),
  graft: (code, tests) =>
    [splitSections(code).filter((section) => !RUNNER_SECTION.test(section)), runnerSections(tests)]
      .map((sections) => sections.join(''))
      .join('\n'),
};

const pyproject = structuredSettings(
  'pyproject.toml',
  () => [...['pytest', 'coverage', 'tox'].map((key) => ['tool', key]), ['project', 'entry-points', 'pytest11']],
  stringifyToml,
);

export const tampering: Tampering = {
  switches: [
    {
      file: /(^|\/)(pyproject\.toml|setup\.cfg|\.flake8|\.?mypy\.ini|\.?ruff\.toml)$/,
      line: /^((extend-)?ignore|(extend-)?per-file-ignores|disable_error_code) ?=|^ignore_errors ?= ?true/i,
      kind: 'suppression-added',
    },
  ],
  embeddedSettings: { 'setup.cfg': setupCfg, 'pyproject.toml': pyproject },
  shadowsRunner: /^(src\/|lib\/)?((_?pytest|unittest|pluggy)(\.py$|\/)|(site|user)customize\.py$)|\.pth$/,
  steersRunner: /(^|\/)(site|user)customize\.py$/,
  runnerPackages: /^pytest$/,
};
