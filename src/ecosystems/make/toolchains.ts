import type { ToolchainSupport } from '../shared/toolchains.ts';

export const toolchains: ToolchainSupport = {
  provides: [
    { name: 'make', programs: ['make'], debian: /^make$/, probe: 'make --version', conda: { packages: ['make'] } },
    { name: 'just', programs: ['just'], debian: /^just$/, probe: 'just --version', conda: { packages: ['just'] } },
  ],
};
