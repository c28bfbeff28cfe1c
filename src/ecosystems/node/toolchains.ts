import { parsedTable, table } from '../shared/host.ts';
import {
  lineAt,
  pinDefault,
  plainVersionFile,
  type StatedVersion,
  type ToolchainSupport,
} from '../shared/toolchains.ts';

/** The names of the long-term releases, from Node 4 on. Each even major has one. */
const LTS_NAMES = 'argon boron carbon dubnium erbium fermium gallium hydrogen iron jod krypton lithium'.split(' ');
const CURRENT_LTS = 24;

/** The oldest Node that each major of a package manager runs on, the newest major first. */
const MANAGER_MINIMUMS: [manager: string, major: number, node: string][] = [
  ['pnpm', 11, '>=22.13'],
  ['pnpm', 9, '>=18.12'],
  ['pnpm', 8, '>=16.14'],
  ['yarn', 4, '>=18.12'],
  ['npm', 11, '>=20.17'],
  ['npm', 10, '>=18.17'],
];

function normalize(version: string): string {
  if (/^(lts(\/\*|\/latest)?|node|latest|current|stable)$/.test(version)) return `>=${CURRENT_LTS}`;
  const back = /^lts\/-(\d)$/.exec(version)?.[1];
  if (back) return String(CURRENT_LTS - 2 * Number(back));
  const index = LTS_NAMES.indexOf(version.replace(/^lts[/-]/, ''));
  return index < 0 ? version : String(4 + 2 * index);
}

/** A manifest's pins, then its ranges, then what its package manager needs. */
function readManifest(text: string): StatedVersion[] {
  const manifest = parsedTable(text, JSON.parse);
  const under = (key: string, name: string, version: unknown): StatedVersion[] => {
    if (typeof version !== 'string') return [];
    const start = Math.max(0, text.indexOf(`"${key}"`));
    return [
      {
        name,
        version,
        line: lineAt(text, Math.max(start, text.indexOf(`"${name}"`, key === 'packageManager' ? text.length : start))),
      },
    ];
  };
  const developed = (key: string) =>
    [table.parse(manifest.devEngines)[key] ?? []]
      .flat()
      .slice(0, 10)
      .map((one) => table.parse(one));
  const [runtime = {}] = developed('runtime');
  const [declared = {}] = developed('packageManager');
  const pinned = typeof manifest.packageManager === 'string' ? manifest.packageManager.split(/[@+]/) : undefined;
  const [manager, version] = pinned ?? [declared.name, declared.version];
  const key = pinned ? 'packageManager' : 'devEngines';
  const major = Number(/\d+/.exec(typeof version === 'string' ? version : '')?.[0]);
  const engines = table.parse(manifest.engines);
  return [
    ...under('volta', 'node', table.parse(manifest.volta).node),
    ...(typeof runtime.name === 'string' ? under('devEngines', runtime.name, runtime.version) : []),
    ...(manager === 'bun' ? under(key, 'bun', version) : []),
    ...['node', 'bun', 'deno', 'npm'].flatMap((name) => under('engines', name, engines[name])),
    ...under(key, 'node', MANAGER_MINIMUMS.find(([name, least]) => name === manager && major >= least)?.[2]),
  ];
}

export const toolchains: ToolchainSupport = {
  provides: [
    {
      name: 'node',
      aliases: ['nodejs'],
      programs: ['node', 'npm', 'npx', 'pnpm', 'yarn', 'corepack'],
      debian: /^nodejs$/,
      probe: 'node --version',
      normalize,
      preferred: String(CURRENT_LTS),
      pinHost: pinDefault('nodenv'),
      // The operator's npm may name the headers of the host's Node, against which an addon would not load in this one.
      env: (prefix) => ({ npm_config_nodedir: prefix }),
      conda: {
        packages: ['nodejs'],
        // This build takes those libraries from packages of their own, and an addon looks for their headers among Node's.
        finish:
          'cd include && for name in uv.h uv zlib.h zconf.h openssl; do [ ! -e $name ] || [ -e node/$name ] || ln -s ../$name node/; done',
      },
    },
    { name: 'npm', probe: 'npm --version', needs: ['node'] },
    {
      name: 'bun',
      programs: ['bun', 'bunx'],
      probe: 'bun --version',
      normalize: (version) => version.replace(/^bun-/, ''),
      conda: {
        packages: ['bun'],
        // This build looks for SQLite's library under its bare name.
        finish: '[ -e bin/bunx ] || ln -s ../bin/bun programs/bunx\nln -sf libsqlite3.so.0 lib/sqlite3',
      },
    },
  ],
  versionFiles: [
    plainVersionFile('node', /^\.nvmrc$/),
    plainVersionFile('node', /^\.node-version$/),
    plainVersionFile('bun', /^\.(bun-version|bumrc)$/),
    { path: /^package\.json$/, read: readManifest },
  ],
};
