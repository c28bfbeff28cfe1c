import { z } from 'zod';
import { table } from '../shared/host.ts';
import type { Tree } from '../shared/tree.ts';

/** A name, with extras, versions and a marker at most: no option, address, substitution or tox factor. */
const PLAIN_REQUIREMENT = /^[a-z\d][\w.-]*(\[[\w,. -]*\])?\s*([<>=!~][\w<>=!~.*, ]*)?(;[\w<>=!~.'" ()]*)?$/i;

const LISTS = [
  'tox.env_run_base.deps',
  'hatch.envs.hatch-test.dependencies',
  'hatch.envs.hatch-test.extra-dependencies',
  'hatch.envs.test.dependencies',
  'pdm.dev-dependencies.test',
];
const DEV_LISTS = ['hatch.envs.default.dependencies', 'pdm.dev-dependencies.dev', 'uv.dev-dependencies'];

/** The packages that a project names for its tests in the settings of tox, Hatch, PDM or uv, where pip does not look. */
export function testDependencies(tree: Tree, tool: Record<string, unknown>): string[] {
  const plain = (lines: string[]) =>
    lines.map((line) => line.replace(/#.*/, '').trim()).filter((line) => PLAIN_REQUIREMENT.test(line));
  const listAt = (path: string) => z.array(z.string().catch('')).catch([]).parse(path.split('.').reduce(entry, tool));
  const forTests = plain([...toxDeps(tree.text('tox.ini')), ...LISTS.flatMap(listAt)]);
  return [...new Set(forTests.length > 0 ? forTests : plain(DEV_LISTS.flatMap(listAt)))];
}

function entry(parent: unknown, key: string): unknown {
  return table.parse(parent)[key];
}

function toxDeps(ini: string): string[] {
  const sections = ini.replaceAll('\r', '').split(/^(?=\[)/m);
  const settings = sections.find((section) => section.startsWith('[testenv]'))?.split(/\n(?=[^\s#])/) ?? [];
  const deps = settings.find((setting) => /^deps\s*=/.test(setting)) ?? '';
  return deps.slice(deps.indexOf('=') + 1).split('\n');
}
