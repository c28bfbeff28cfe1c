import type { Project } from '../shared/project.ts';
import type { Tree } from '../shared/tree.ts';

/** As GEM_HOME, it leaves the host's own gems in sight, which Bundler's `path` setting would not. */
const GEMS = '.gems';

/** The files at the root that say which gems the project uses. */
export const DECLARATIONS = /^(Gemfile(\.\w+)?|gems\.(rb|locked)|[^/]+\.gemspec)$/;
const INPUTS = /(^|\/)(Gemfile[^/]*|gems\.(rb|locked)|[^/]+\.gem(spec|file))$|^(\.bundle\/config$|vendor\/cache\/)/;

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
export function bundleSetup(tree: Tree, lockfile: string): Pick<Project, 'install' | 'link'> {
  const gems = tree.home(GEMS);
  const script = [
    `mkdir -p ${gems}/settings`,
    // The repository's own settings hold, except those that would put the gems somewhere else.
    ...(tree.has('.bundle/config')
      ? [`sed -E '/^BUNDLE_(PATH|DEPLOYMENT)/d' .bundle/config > ${gems}/settings/config`]
      : []),
    '{ bundle install --local 2>/dev/null || bundle install; }',
    `{ cat ${lockfile} 2>/dev/null || true; } > ${gems}/resolved.lock`,
  ].join(' && ');
  // Without a committed lockfile, every state gets the versions that the install chose.
  const restore = `cp ${gems}/resolved.lock ${lockfile}`;
  return {
    install: {
      command: 'bundle install',
      script,
      inputs: tree.fingerprint((path) => INPUTS.test(path)),
      outputs: [gems],
    },
    link: tree.has(lockfile) ? [] : [{ command: restore, script: restore, cwd: '', prelude: [], network: false }],
  };
}
