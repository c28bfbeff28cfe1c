import { type Actions, asArguments, commandLine, ignored, type KnownAction, setsUp } from '../shared/actions.ts';

const CHANNEL = /^(stable|beta|nightly|\d+\.\d+)/;

const cargo: KnownAction = ({ command, args }) => ({
  run: commandLine('cargo', asArguments(command), asArguments(args)),
});

export const actions: Actions = {
  known: {
    'dtolnay/rust-toolchain': ({ toolchain }, ref) => ({
      toolchains: [{ name: 'rust', version: toolchain ?? (CHANNEL.test(ref) ? ref : undefined) }],
      // For `cargo +NAME`, in which `stable` stands for the job's toolchain.
      outputs: { name: 'stable' },
    }),
    'actions-rust-lang/setup-rust-toolchain': (inputs, ref) => ({
      ...setsUp('rust', 'toolchain')(inputs, ref),
      ...(inputs.rustflags && { env: { RUSTFLAGS: inputs.rustflags } }),
    }),
    'actions-rs/toolchain': setsUp('rust', 'toolchain'),
    'hecrj/setup-rust-action': setsUp('rust', 'rust-version'),
    'moonrepo/setup-rust': setsUp('rust', 'channel'),
    'actions-rs/cargo': cargo,
    'actions-rs/clippy-check': (inputs, ref) => cargo({ ...inputs, command: 'clippy' }, ref),
    'actions-rust-lang/rustfmt': () => ({ run: 'cargo fmt --all --check' }),
    'swatinem/rust-cache': ignored,
    'mozilla-actions/sccache-action': () => ({ env: { RUSTC_WRAPPER: '' } }),
  },
  images: { rust: 'rust' },
  devImages: { rust: { toolchain: 'rust', version: /^1\.\d\d$/ } },
};
