import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { chmodSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { tempDir, writeFiles } from './git-repo.ts';

/** A mirror of conda-forge whose packages each hold shell scripts, given as `{ name, version, programs, depends }`. */
export async function condaChannel(packages) {
  const archives = new Map();
  const records = {};
  for (const { name, version, programs, depends = [] } of packages) {
    const dir = tempDir();
    const index = { name, version, build: '0', build_number: 0, depends, subdir: 'noarch', noarch: 'generic' };
    const files = Object.fromEntries(
      Object.entries(programs).map(([program, script]) => [`bin/${program}`, `#!/bin/sh\n${script}\n`]),
    );
    writeFiles(dir, {
      ...files,
      'info/index.json': JSON.stringify(index),
      'info/files': Object.keys(files).join('\n'),
    });
    for (const path of Object.keys(files)) chmodSync(join(dir, path), 0o755);
    const archive = execFileSync('tar', ['-cjf', '-', 'info', 'bin'], { cwd: dir });
    const file = `${name}-${version}-0.tar.bz2`;
    archives.set(file, archive);
    records[file] = { ...index, size: archive.length, sha256: createHash('sha256').update(archive).digest('hex') };
  }
  const channel = { host: '', downloads: [], requests: 0, onDownload: undefined };
  const server = createServer(async ({ url }, response) => {
    channel.requests++;
    const [, subdir, file] = /^\/conda-forge\/([\w-]+)\/(.+)/.exec(url) ?? [];
    if (file === 'repodata.json')
      return response.end(JSON.stringify({ info: { subdir }, packages: subdir === 'noarch' ? records : {} }));
    if (!archives.has(file)) return response.writeHead(404).end();
    channel.downloads.push(file);
    await channel.onDownload?.();
    return response.end(archives.get(file));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  channel.host = `127.0.0.1:${server.address().port}`;
  vi.stubEnv('CONDA_CHANNEL_ALIAS', `http://${channel.host}`);
  onTestFinished(() => {
    vi.unstubAllEnvs();
    server.close().closeAllConnections();
  });
  return channel;
}
