import type { Ecosystem } from '../api.ts';
import { actions } from './actions.ts';
import { dependencies } from './dependencies.ts';
import { detectGo } from './detect.ts';
import { edits } from './edits.ts';
import { isInstall } from './fetches.ts';
import { output } from './output.ts';
import { goSettings } from './registry.ts';
import { go } from './runner.ts';
import { syntax } from './syntax.ts';
import { toolchains } from './toolchains.ts';

/** Go, with its modules and workspaces. */
export const ecosystem: Ecosystem = {
  id: 'go',
  toolchains,
  files: {
    manifests: /^go\.mod$/,
    packageFiles: /^go\.sum$/,
    notCode: /^go\.mod$/,
    lockfiles: /^go\.(work\.)?sum$/,
    tests: /_test\.go$/,
    generated: /\.pb\.go$/,
    byProducts: ['/coverage.out'],
  },
  reads: () => /(^|\/)go\.(mod|work)$/,
  roots: /^go\.(mod|work)$/,
  detect: detectGo,
  registries: { go: goSettings },
  actions,
  runners: [go],
  commands: {
    programs: { go: /^(go|gofmt|gotestsum|golangci-lint|staticcheck)$/ },
    roles: {
      publishes: /^goreleaser release(?!.*--snapshot)/,
      reports: /^(goveralls|go tool cover)(\s|$)/,
      online: /^(govulncheck|go run \S*govulncheck\S*)(\s|$)/,
    },
    installs: isInstall,
    withSubcommand: /^go$/,
    kinds: { format: /^gofmt(\s|$)/, lint: /^go vet(\s|$)/, build: /^go build(\s|$)/ },
  },
  dependencies,
  syntax,
  output,
  edits,
};
