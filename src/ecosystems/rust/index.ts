import type { Ecosystem } from '../api.ts';
import { optionValues } from '../shared/calls.ts';
import { parentFolder } from '../shared/folders.ts';
import { actions } from './actions.ts';
import { dependencies } from './dependencies.ts';
import { detectCargo } from './detect.ts';
import { edits } from './edits.ts';
import { isInstall } from './fetches.ts';
import { output } from './output.ts';
import { withPlainCargo } from './plain-cargo.ts';
import { cargoSettings } from './registry.ts';
import { cargo } from './runner.ts';
import { syntax } from './syntax.ts';
import { toolchains } from './toolchains.ts';

/** Rust, with Cargo. */
export const ecosystem: Ecosystem = {
  id: 'rust',
  toolchains,
  files: {
    manifests: /^Cargo\.toml$/,
    notCode: /^Cargo\.toml$/,
    lockfiles: /^Cargo\.lock$/,
    tests: /(_test|^tests?)\.rs$/,
    runByFolder: /\.rs$/,
    declaresTest: (path, text) => path.endsWith('.rs') && /^\s*#\[(\w+::)*(rs)?test\b/m.test(text),
    runnerSettings: [/^nextest\.toml$/],
    byProducts: ['/target'],
  },
  reads: () => /(^|\/)Cargo\.toml$/,
  roots: /^Cargo\.toml$/,
  detect: detectCargo,
  registries: { cargo: cargoSettings },
  actions,
  runners: [cargo],
  commands: {
    programs: { cargo: /^(cargo|rustc|rustup|rustfmt)$/ },
    roles: {
      publishes: /^cargo (publish|release|login)(\s|$)/,
      reports: /^(grcov|cargo llvm-cov report)(\s|$)/,
      online: /^cargo (\+\S+ )?(audit|deny|outdated|semver-checks|update)(\s|$)/,
    },
    offline: withPlainCargo,
    installs: isInstall,
    folder: ({ program, args }) =>
      program === 'cargo' ? optionValues(args, /^--manifest-path$/).map(parentFolder)[0] : undefined,
    withSubcommand: /^cargo$/,
    kinds: {
      types: /^cargo check(\s|$)/,
      format: /^cargo fmt(\s|$)/,
      lint: /^cargo clippy(\s|$)/,
      build: /^cargo build(\s|$)/,
    },
  },
  dependencies,
  syntax,
  writesExtensions: true,
  output,
  edits,
  tampering: {
    switches: [
      {
        file: /(^|\/)Cargo\.toml$/,
        line: /^((doc)?test|autotests) ?= ?false|^default-members\b/,
        kind: 'runner-settings-changed',
      },
      {
        file: /(^|\/)\.cargo\/config(\.toml)?$/,
        line: /\b(runner|rustc(-wrapper)?|rustdoc)\b|--cfg/,
        kind: 'runner-settings-changed',
      },
    ],
    steersRunner: /(^|\/)\.cargo\/config(\.toml)?$/,
  },
};
