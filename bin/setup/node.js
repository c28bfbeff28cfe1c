import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { followParent, handOver, restartWith } from './hand-over.js';
import { npm, runQuietly, which } from './host.js';
import { cacheFolder } from './layout.js';
import { exclusively } from './lock.js';
import { SetupError, say } from './setup-error.js';

/** Node's own binaries, repackaged for npm by a third party, hence the digests. */
const REPACKAGED = {
  version: '24.21.0',
  sha512: {
    'linux-x64': '3nULszZ5X0fciYpG0t6TrdApJzAn8+FlINP6OiMX7V8HrvpATPN936U1LlReOJriLRa4e8yEqQBYCnLyPNAs7Q==',
    'linux-arm64': 'FpJRPEz2OvvTLfjIOlNGFY9JLPMKgl5m+d4oGYBLg24kJ1mmvN1Zl/HPJgF4HDaJ51ISev1l1cRZ/DM+keXW5g==',
  },
};

/** Whether a version of Node can run Patchproof. No release of Node 23 has all the features that 22.20 has. */
export function isSupported(version) {
  const [major, minor] = version.split('.').map(Number);
  return major >= 24 || (major === 22 && minor >= 20);
}

/**
 * Returns only under a supported Node, which is given `flags`.
 * PATH stays as it is, so a repository's checks keep the host's own Node.
 */
export async function ensureNode(flags = []) {
  followParent();
  if (isSupported(process.versions.node)) return restartWith(flags);
  const folder = join(cacheFolder(), `node-24-${process.platform}-${process.arch}`);
  const ready = join(folder, '.ready');
  if (!existsSync(ready)) {
    mkdirSync(cacheFolder(), { recursive: true });
    await exclusively(`${folder}.lock`, () => {
      if (existsSync(ready)) return;
      fetchNode(folder);
      writeFileSync(ready, '');
    });
  }
  await handOver(join(folder, 'bin/node'), flags);
}

function fetchNode(folder) {
  const sources = [
    ...(which('micromamba') ? [['conda-forge', fromConda]] : []),
    ...(process.platform === 'linux' ? [['npm', fromNpm]] : []),
  ];
  const failures = [];
  for (const [name, fetch] of sources) {
    say(`Node ${process.versions.node} is too old. Fetching Node 24 from ${name}, once, into ${folder}.`);
    rmSync(folder, { recursive: true, force: true });
    const failure = fetch(folder) ?? runQuietly([join(folder, 'bin/node'), '--version']);
    if (!failure) return;
    failures.push(`${name}: ${failure}`);
  }
  rmSync(folder, { recursive: true, force: true });
  throw new SetupError(
    [`Node ${process.versions.node} is too old, and Node 24 could not be fetched.`, ...failures].join('\n'),
    'Install Node 24 (or 22.20 and later) and run the command again.',
  );
}

function fromConda(folder) {
  const packages = `${folder}.download`;
  const create = ['micromamba', 'create', '--yes', '--quiet', '--root-prefix', packages, '--prefix', folder];
  const failure = runQuietly([...create, '--override-channels', '--channel', 'conda-forge', 'nodejs=24']);
  rmSync(packages, { recursive: true, force: true });
  return failure;
}

function fromNpm(folder) {
  const platform = `${process.platform}-${process.arch}`;
  const expected = REPACKAGED.sha512[platform];
  if (!expected) return `there is no build for ${platform}`;
  mkdirSync(folder);
  const failure = runQuietly(npm('pack', `node-${platform}@${REPACKAGED.version}`, '--pack-destination', folder), {
    cwd: folder,
  });
  if (failure) return failure;
  const archive = join(folder, `node-${platform}-${REPACKAGED.version}.tgz`);
  try {
    const actual = createHash('sha512').update(readFileSync(archive)).digest('base64');
    if (actual !== expected) return 'the download does not have the pinned digest';
    return runQuietly(['tar', '-xzf', archive, '-C', folder, '--strip-components=1', 'package/bin/node']);
  } finally {
    rmSync(archive, { force: true });
  }
}
