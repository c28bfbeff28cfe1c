import { type Actions, asArguments, commandLine, setsUp } from '../shared/actions.ts';

export const actions: Actions = {
  known: {
    'actions/setup-go': setsUp('go', 'go-version'),
    'useblacksmith/setup-go': setsUp('go', 'go-version'),
    'golangci/golangci-lint-action': (inputs) => ({
      toolchains: [{ name: 'golangci-lint', version: inputs.version }],
      run: inputs['install-only'] === 'true' ? undefined : commandLine('golangci-lint run', asArguments(inputs.args)),
      cwd: inputs['working-directory'],
    }),
  },
  images: { golang: 'go' },
  devImages: { go: { toolchain: 'go', version: /^1\.\d\d$/ } },
};
