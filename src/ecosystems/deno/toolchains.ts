import { plainVersionFile, type ToolchainSupport } from '../shared/toolchains.ts';

export const toolchains: ToolchainSupport = {
  provides: [
    {
      name: 'deno',
      programs: ['deno'],
      probe: 'deno --version',
      normalize: (version) => (/^(lts|vx\.x\.x)$/.test(version) ? '*' : version),
      conda: { packages: ['deno'] },
    },
  ],
  versionFiles: [plainVersionFile('deno', /^\.(dvmrc|deno-version)$/)],
};
