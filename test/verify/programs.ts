import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished, vi } from 'vitest';

/** Puts a program on PATH for this test, from conda-forge if the machine lacks it. */
export function need(program, condaPackage = program) {
  if (spawnSync('sh', ['-c', `command -v ${program}`]).status === 0) return;
  const prefix = join(homedir(), '.cache/patchproof-tests', condaPackage);
  if (!existsSync(join(prefix, 'bin', program))) {
    execFileSync('micromamba', ['create', '--yes', '--quiet', '--prefix', prefix, '-c', 'conda-forge', condaPackage]);
  }
  vi.stubEnv('PATH', `${process.env.PATH}:${join(prefix, 'bin')}`);
  onTestFinished(() => void vi.unstubAllEnvs());
}
