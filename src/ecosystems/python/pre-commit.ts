import { parse as parseYaml } from 'yaml';
import { z } from 'zod';
import { canonical } from '../../text/document.ts';
import type { ChangedFile } from '../../text/lines.ts';
import { quote } from '../../text/quote.ts';
import type { Call } from '../shared/calls.ts';
import { joinPath } from '../shared/folders.ts';
import { yamlTable } from '../shared/host.ts';
import { identify, type Project, printNote } from '../shared/project.ts';
import { writeScript } from '../shared/shims.ts';
import type { Tree } from '../shared/tree.ts';
import { unwrap } from './install-commands.ts';

export const HOOKS_FOLDER = '~/.patchproof-hooks';
/** Fetches a small package, which shows the hosts of pip's index. */
export const PIP_DISCOVERY =
  '{ [ -d probe ] || python3 -m venv probe; } && probe/bin/pip download --retries 0 --no-deps pip';

const SETTINGS = '.pre-commit-config.yaml';
const MAX_REPOSITORIES = 50;

/** The programs that run the hooks. prek reads pre-commit's settings and takes its commands, so pre-commit serves for both. */
export const HOOK_RUNNERS = ['pre-commit', 'prek'];

/** Whether the hooks' own project provides a program. Without pre-commit's settings, prek may have its own and is installed as asked. */
export const comesWithHooks = (tree: Tree, program: string): boolean =>
  program === 'pre-commit' || (HOOK_RUNNERS.includes(program) && tree.has(SETTINGS));

const settings = z.looseObject({
  repos: z
    .array(z.looseObject({ repo: z.string(), hooks: z.array(z.looseObject({ id: z.string() })) }))
    .min(1)
    .max(MAX_REPOSITORIES),
});

/** Runs the hooks that could be installed. With the repository's own file, pre-commit would try to clone the others. */
const SHIM = `#!/usr/bin/env bash
hooks=$(dirname "$(dirname "$(readlink -f "$0")")")
[[ $# == 0 || $1 == -a || $1 == --all-files ]] && set -- run "$@"
[[ $1 == run && " $* " != *" -c "* && " $* " != *" --config"* ]] && set -- run --config "$hooks/installed.json" "\${@:2}"
exec "$hooks/venv/bin/pre-commit" "$@"`;

/** pre-commit's hooks, in a repository of any language. Those that cannot be fetched are named and left out. */
export function detectPreCommit(tree: Tree, calls: Call[] = []): Project | undefined {
  // Without settings at the root, a step may start it in a folder that has some.
  const folders = calls.flatMap((call) => (comesWithHooks(tree, unwrap(call).program) ? call.cwd : []));
  const path = ['', ...folders].map((folder) => joinPath(folder, SETTINGS)).find((one) => tree.has(one)) ?? SETTINGS;
  const parsed = settings.safeParse(tree.parse(path, parseYaml)).data;
  if (!parsed) return undefined;
  const { repos, ...rest } = parsed;
  // The other hooks check the settings themselves, against hooks that may be left out here.
  const wanted = repos.filter(({ repo }) => repo !== 'meta');
  // A local hook is tried by itself, since each may need another language.
  const parts = wanted.flatMap((one) =>
    one.repo === 'local' ? one.hooks.map((hook) => ({ ...one, hooks: [hook] })) : one,
  );
  // The Python that the settings name may be missing, and the project's own does as well.
  const opening = `${JSON.stringify({ ...rest, default_language_version: {}, fail_fast: false }).slice(0, -1)},"repos":[`;
  const write = (list: string, name: string) =>
    `printf '%s%s]}' ${quote(opening)} "${list}" >${HOOKS_FOLDER}/${name}.json`;
  const tries = parts.map((part) => {
    const ids = part.hooks.map(({ id }) => id).join(', ');
    const source = part.repo === 'local' ? '' : ` of ${part.repo}`;
    return `part=${quote(JSON.stringify(part))}
${write('$part', 'part')}
if ${HOOKS_FOLDER}/venv/bin/pre-commit install-hooks --config ${HOOKS_FOLDER}/part.json; then kept="\${kept:+$kept,}$part"
else ${printNote(`The pre-commit hooks ${ids}${source} could not be fetched, and did not run.`)}; fi`;
  });
  const script = [
    `mkdir -p ${HOOKS_FOLDER} && kept=`,
    `(cd && python3 -m venv ${HOOKS_FOLDER}/venv && ${HOOKS_FOLDER}/venv/bin/pip install --quiet pre-commit)`,
    ...tries,
    write('$kept', 'installed'),
    ...HOOK_RUNNERS.map((program) => writeScript(`${HOOKS_FOLDER}/shims/${program}`, SHIM)),
  ].join('\n');
  const install = { command: 'pre-commit install-hooks', script, inputs: '', outputs: [HOOKS_FOLDER] };
  return {
    ...identify('pre-commit', tree),
    from: { path },
    isCompanion: true,
    toolchains: [{ name: 'python3' }],
    install,
    bootstrap: install,
    link: [],
    path: [`${HOOKS_FOLDER}/shims`],
    env: { PRE_COMMIT_HOME: `${HOOKS_FOLDER}/store` },
    offline: {},
    checks: [{ name: 'hooks', kind: 'lint', run: 'pre-commit run --all-files' }],
    registryDiscovery: PIP_DISCOVERY,
  };
}

/** The hooks that a change removes or sets up differently. A new version of a hook's repository is no such change. */
export function changedHooks({ path, before, after }: ChangedFile) {
  if (path !== SETTINGS) return undefined;
  const [old = [], fresh = []] = [before, after].map((text) => {
    const parsed = settings.safeParse(yamlTable(text)).data;
    const scope = { files: parsed?.files, exclude: parsed?.exclude, stages: parsed?.default_stages };
    return parsed?.repos.flatMap(({ repo, hooks }) =>
      hooks.map(({ additional_dependencies: _, ...hook }) => ({
        id: hook.id,
        form: canonical([repo, hook, scope]),
      })),
    );
  });
  return old
    .filter(({ form }) => !fresh.some((hook) => hook.form === form))
    .map(({ id }) => ({ name: id, message: `The pre-commit hook "${id}" was removed or changed.` }));
}
