import { quote } from '../../text/quote.ts';
import { atLeast, stated, type ToolchainSupport } from '../shared/toolchains.ts';

/** The first release that has each edition. */
const EDITIONS: Record<string, string> = { 2018: '1.31', 2021: '1.56', 2024: '1.85' };

/** Checks cannot install a toolchain, so rustup's default stands in for a missing one. */
function pinHost(channel = ''): string {
  const isInstalled = `RUSTUP_AUTO_INSTALL=0 rustup which --toolchain=${quote(channel)} cargo >/dev/null`;
  const fallback = `version=\${RUSTUP_TOOLCHAIN:-$(rustup default)} && echo "RUSTUP_TOOLCHAIN=\${version%% *}"`;
  return /^\w[\w.-]*$/.test(channel)
    ? `${isInstalled} && echo RUSTUP_TOOLCHAIN=${channel} || { ${fallback}; }`
    : fallback;
}

export const toolchains: ToolchainSupport = {
  provides: [
    {
      name: 'rust',
      reportedAs: 'cargo',
      programs: ['cargo', 'rustc', 'rustfmt'],
      probe: 'cargo --version',
      normalize: (version) => version.replace(/-(x86_64|aarch64)-.*/, ''),
      lineLength: 2,
      pinHost,
      // The package has Clippy and rustfmt.
      conda: { packages: ['rust'], callsCompiler: true },
    },
  ],
  versionFiles: [
    {
      path: /^rust-toolchain(\.toml)?$/,
      read: (text) => [
        ...stated('rust', text, /^[ \t]*(?:toolchain\.)?channel[ \t]*=[ \t]*["']([^"'\n]*)/m),
        ...stated('rust', text, /^[ \t]*([\w.-]+)[ \t]*$/m),
      ],
    },
    {
      path: /^Cargo\.toml$/,
      read: (text) => [
        ...stated('rust', text, /^[ \t]*rust-version[ \t]*=[ \t]*["']([\d.]+)/m, atLeast),
        ...stated('rust', text, /^[ \t]*edition[ \t]*=[ \t]*["'](2018|2021|2024)/m, (year) => `>=${EDITIONS[year]}`),
      ],
    },
  ],
};
