import { atLeast, plainVersionFile, stated, type ToolchainSupport } from '../shared/toolchains.ts';

export const toolchains: ToolchainSupport = {
  provides: [
    {
      name: 'go',
      aliases: ['golang'],
      programs: ['go', 'gofmt'],
      debian: /^golang(-go)?$/,
      probe: 'go version',
      normalize: (version) => (version === 'oldstable' ? '*' : version.replace(/^go/, '')),
      lineLength: 2,
      enforcesMinimum: true,
      env: (prefix) => ({ GOROOT: prefix }),
      conda: { packages: ['go', '_go_select=*=cgo'], callsCompiler: true, home: 'go' },
    },
    {
      name: 'golangci-lint',
      programs: ['golangci-lint'],
      // One that was built from a checkout does not know its version, and may call it 0.0.0.
      probe: "golangci-lint --version | sed 's/ built with .*//; s/ v0[.]0[.]0-.*//'",
      needs: ['go'],
      conda: { packages: ['golangci-lint'] },
    },
  ],
  versionFiles: [
    plainVersionFile('go', /^\.go-version$/),
    {
      // Go takes both lines as minimums.
      path: /^go\.(mod|work)$/,
      read: (text) => [
        ...stated('go', text, /^[ \t]*toolchain[ \t]+go(\d+(?:\.\d+)*)/m, atLeast),
        ...stated('go', text, /^[ \t]*go[ \t]+(\d+(?:\.\d+)*)/m, atLeast),
      ],
    },
    {
      // Each major of the linter refuses the other's settings.
      path: /^\.golangci\.(ya?ml|toml)$/,
      read: (text) => [
        stated('golangci-lint', text, /^version[ \t]*[:=][ \t]*["']?(\d)/m, (major) => `^${major}`)[0] ?? {
          name: 'golangci-lint',
          version: '^1',
        },
      ],
    },
  ],
};
