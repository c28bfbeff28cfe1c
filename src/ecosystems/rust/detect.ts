import type { Call } from '../shared/calls.ts';
import { isInside, joinPath, parentFolder } from '../shared/folders.ts';
import { identify, type Project, unlockedInstall } from '../shared/project.ts';
import type { Tree } from '../shared/tree.ts';
import { installTools } from './fetches.ts';

/** Compiles everything once, then drops whatever was built from the checkout. If that fails, nothing built is kept. */
const PRECOMPILE = `{
  cargo test --workspace --no-run --quiet >/dev/null 2>&1
  own=$(cargo tree --workspace --edges all --prefix none | awk '/ \\(\\// { print "-p", $1 }' | sort -u)
  cargo clean --quiet $own || rm -rf target
}`;

/** In the lockfile, only the project's own packages have no source. */
const REMOVE_OWN_BUILDS = `own=$(awk -v RS= '$1 == "[[package]]" && !/\\nsource = / { print $4 }' ../Cargo.lock) &&
for name in $own; do rm -rf {*,*/*}/build/"\${name//\\"}"-*; done`;

const INPUTS = /(^|\/)(Cargo\.(toml|lock)|\.cargo\/config(\.toml)?)$/;
const WORKSPACE = /^\[workspace/m;

/** A package or a workspace. Clippy and rustfmt are checks if they have settings. */
export function detectCargo(tree: Tree, _setup?: string, calls: Call[] = []): Project | undefined {
  const isPackage = tree.has('Cargo.toml');
  const tools = installTools(calls);
  if (!isPackage && tools.length === 0) return undefined;
  const manifest = tree.text('Cargo.toml');
  const edition = /^edition\s*=\s*"(\d+)"/m.exec(manifest)?.[1] ?? '2015';
  const hasDependencies = /dependencies[\].]|^\[workspace/m.test(manifest);
  const formatted = tree.has('rustfmt.toml', '.rustfmt.toml');
  // With the whole workspace, a package is built with every feature that any member turns on, which hides its own defaults.
  const hasDefaultMembers =
    /^\[workspace/m.test(manifest) &&
    /^\s*(\[package\]|default-members\b)/m.test(manifest) &&
    tree.hasMatch(/\/Cargo\.toml$/);
  const uses = pathDependencies(tree);
  const home = tree.home('.cargo');
  // The operator's settings are written to the usual place.
  const settings = tree.dir && `mkdir -p ${home} && { cp ~/.cargo/config.toml ${home} 2>/dev/null || true; } && `;
  const isLocked = tree.has('Cargo.lock');
  const fetch = isLocked ? 'cargo fetch --locked' : 'cargo fetch';
  const installing = (command: string) =>
    settings + [...(isPackage ? [command, PRECOMPILE] : []), ...tools].join(' && ');
  return {
    ...identify('cargo', tree, uses),
    includes: (folder) => isMember(tree, folder),
    toolchains: [{ name: 'cargo' }],
    install:
      hasDependencies || tools.length > 0
        ? {
            command: fetch,
            script: installing(fetch),
            ...(isLocked && {
              unlocked: unlockedInstall(tree, 'Cargo.lock', /--locked was passed/, installing('cargo fetch')),
            }),
            inputs: tree.fingerprintAt(
              ['', ...uses].map((path) => tree.locate(path)),
              INPUTS,
            ),
            outputs: [home, 'target'],
          }
        : undefined,
    // Neither programs nor what the project's own build scripts write, since one that a change no longer makes would still be found.
    compilerCache: hasDependencies
      ? {
          folder: 'target',
          parts: ['*/.fingerprint/*', '*/deps/*', '*/incremental/*', '*/build/*'],
          prune: REMOVE_OWN_BUILDS,
        }
      : undefined,
    link: [],
    path: tools.length > 0 ? [`${home}/bin`] : [],
    env: { CARGO_HOME: home },
    offline: { CARGO_NET_OFFLINE: 'true' },
    checks: [
      ...(isPackage ? [{ name: 'test', kind: 'test' as const, run: 'cargo test --workspace' }] : []),
      // Not a suite, since the default members may have no test.
      ...(hasDefaultMembers ? [{ name: 'default members', kind: 'other' as const, run: 'cargo test' }] : []),
      ...(tree.has('clippy.toml', '.clippy.toml') || /lints\.clippy\]/.test(manifest)
        ? [{ name: 'lint', kind: 'lint' as const, run: 'cargo clippy --workspace' }]
        : []),
      ...(formatted ? [{ name: 'format', kind: 'format' as const, run: 'cargo fmt --all --check' }] : []),
    ],
    formatter: { command: `rustfmt --edition ${edition}`, files: /\.rs$/ },
    registryDiscovery: `cargo init --vcs none --name probe && echo 'libc = "0.2"' >> Cargo.toml; CARGO_NET_RETRY=0 cargo fetch`,
  };
}

/** Cargo refuses to build a package under a workspace that neither excludes it nor has it as a member. */
function isMember(tree: Tree, folder: string): boolean {
  const manifest = tree.text('Cargo.toml');
  const excluded = /^\[workspace\][\s\S]*?^exclude\s*=\s*\[([^\]]*)/m.exec(manifest)?.[1]?.match(/[^"',\s]+/g) ?? [];
  const standsAlone = WORKSPACE.test(tree.text(`${folder}/Cargo.toml`));
  return WORKSPACE.test(manifest) && !standsAlone && !excluded.some((path) => isInside(folder, joinPath(path)));
}

function pathDependencies(tree: Tree): string[] {
  return tree.paths
    .filter((path) => /(^|\/)Cargo\.toml$/.test(path))
    .flatMap((path) =>
      [...tree.text(path).matchAll(/\bpath\s*=\s*["']([^"']+)/g)].map(([, to = '']) =>
        joinPath(parentFolder(path), to),
      ),
    );
}
