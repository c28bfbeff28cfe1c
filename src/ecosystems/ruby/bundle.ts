import { type Call, callText, distinct, operands, replay } from '../shared/calls.ts';
import { type Project, unlockedInstall } from '../shared/project.ts';
import type { Invocation } from '../shared/runner.ts';
import { orNote } from '../shared/shims.ts';
import type { Tree } from '../shared/tree.ts';

/** As GEM_HOME, it leaves the host's own gems in sight, which Bundler's `path` setting would not. */
const GEMS = '.gems';

/** The files at the root that say which gems the project uses. */
export const DECLARATIONS = /^(Gemfile(\.\w+)?|gems\.(rb|locked)|[^/]+\.gemspec)$/;
const INPUTS = /(^|\/)(Gemfile[^/]*|gems\.(rb|locked)|[^/]+\.gem(spec|file))$|^(\.bundle\/config$|vendor\/cache\/)/;
const STALE = /(frozen|deployment)\s+mode|only supports platforms/;

/** The variables that every Ruby command of a project runs with. */
export function bundleEnvironment(tree: Tree): Pick<Project, 'path' | 'env'> {
  const gems = tree.home(GEMS);
  return {
    path: [`${gems}/bin`],
    env: {
      GEM_HOME: gems,
      BUNDLE_APP_CONFIG: `${gems}/settings`,
      BUNDLE_SILENCE_ROOT_WARNING: '1',
      DISABLE_SPRING: '1',
    },
  };
}

/** The name of the lockfile that Bundler would use, committed or not. Nothing for a tree without a Gemfile. */
export function lockfileName(tree: Tree): string | undefined {
  if (tree.has('gems.rb')) return 'gems.locked';
  return tree.has('Gemfile') ? 'Gemfile.lock' : undefined;
}

/** The gems that the root's manifests and lockfile name. They are Ruby code, so a computed name is missed. */
export function declaredGems(tree: Tree): string[] {
  const text = tree.paths.flatMap((path) => (DECLARATIONS.test(path) ? tree.text(path) : [])).join('\n');
  const names = /(?:\bgem|_dependency)[ (]+(?:["']|%q.)([\w.-]+)|^ {4}([\w.-]+) \(\d/gm;
  return [...text.replace(/^[ \t]*#.*/gm, '').matchAll(names)].map(([, asked, locked]) => asked ?? locked ?? '');
}

/**
 * Installs the bundle, from the host's gems if they are enough. Bundler loads a `gemspec` or `path:` gem from where it
 * lies, so none of the project's code is among the outputs.
 */
export function bundleSetup(tree: Tree, lockfile: string, calls: Call[]): Pick<Project, 'install' | 'link'> {
  const gems = tree.home(GEMS);
  const script = (bundle: string) =>
    [
      `mkdir -p ${gems}/settings`,
      // The repository's own settings hold, except those that would put the gems somewhere else.
      ...(tree.has('.bundle/config')
        ? [`sed -E '/^BUNDLE_(PATH|DEPLOYMENT)/d' .bundle/config > ${gems}/settings/config`]
        : []),
      ...gemInstalls(calls),
      ...calls.filter(setsGroups).map((call) => replay(tree, call)),
      `{ ${bundle} install --local >/dev/null 2>&1 || ${bundle} install; }`,
      `{ cat ${lockfile} 2>/dev/null || true; } > ${gems}/resolved.lock`,
    ].join(' && ');
  // Without a committed lockfile, every state gets the versions that the install chose.
  const restore = `cp ${gems}/resolved.lock ${lockfile}`;
  return {
    install: {
      command: 'bundle install',
      script: script(tree.has(lockfile) ? 'BUNDLE_FROZEN=true bundle' : 'bundle'),
      ...(tree.has(lockfile) && {
        unlocked: unlockedInstall(tree, lockfile, STALE, script('BUNDLE_FROZEN=false bundle')),
      }),
      inputs: tree.fingerprint((path) => INPUTS.test(path)),
      outputs: [gems],
    },
    link: tree.has(lockfile) ? [] : [{ command: restore, script: restore, cwd: '', prelude: [], network: false }],
  };
}

/** Whether a command installs gems, or says how Bundler is to. */
export function isInstall({ program, args }: Invocation): boolean {
  const [verb = 'install', ...names] = operands(args, /^(--(jobs|retry|path|with(out)?|version)|-[jv])$/);
  if (args.some((arg) => /^(-v|--version)$/.test(arg)) && names.length === 0) return false;
  if (/^bundler?$/.test(program)) return /^(install|config|check)$/.test(verb);
  return program === 'gem' && /^(install|update)$/.test(verb) && !names.some((name) => name.endsWith('.gem'));
}

const setsGroups = ({ program, args }: Call) =>
  /^bundler?$/.test(program) && args[0] === 'config' && args.some((arg) => /^with(out)?$/.test(arg));

/** The commands that install gems outside the bundle. Bundler itself comes with Ruby. */
function gemInstalls(calls: Call[]): string[] {
  const own = calls.filter((call) => call.program === 'gem' && call.args[0] === 'install' && isInstall(call));
  const wanted = own.filter(({ args }) => !args.some((arg) => /^bundler\b/.test(arg)));
  return distinct(wanted.map(callText)).map((command) =>
    orNote(`(cd && ${command} --conservative)`, `What "${command}" asks for`),
  );
}

/** The install of a project that has no Gemfile, if its commands install gems. */
export function gemSetup(tree: Tree, calls: Call[]): Pick<Project, 'install' | 'link'> {
  const script = gemInstalls(calls).join(' && ');
  return {
    install: script ? { command: 'gem install', script, inputs: '', outputs: [tree.home(GEMS)] } : undefined,
    link: [],
  };
}
