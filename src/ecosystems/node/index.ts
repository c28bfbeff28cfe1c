import type { Ecosystem } from '../api.ts';
import { actions } from './actions.ts';
import { bun } from './bun-runner.ts';
import { commands } from './commands.ts';
import { dependencies } from './dependencies.ts';
import { detectNode, publishedBy } from './detect.ts';
import { edits } from './edits.ts';
import { output } from './output.ts';
import { PLAYWRIGHT_CONFIG, readWebServer } from './playwright.ts';
import { nodeSettings } from './registry.ts';
import { javascript } from './runner.ts';
import { resolveScripts } from './script-calls.ts';
import { syntax } from './syntax.ts';
import { tampering } from './tampering.ts';
import { toolchains } from './toolchains.ts';

/** JavaScript and TypeScript, with npm, pnpm, Yarn and Bun. */
export const ecosystem: Ecosystem = {
  id: 'node',
  toolchains,
  files: {
    manifests: /^package\.json$/,
    notCode: /^package\.json$/,
    lockfiles: /^(package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|bun\.lockb?|(yarn|deno)\.lock)$/,
    tests: /([._-](test|spec|test-d|cy)|^(tests?|test-.+))\.[cm]?[jt]sx?$/,
    runByFolder: /\.[cm]?[jt]sx?$/,
    typeTests: /\btests?[-_]d[./]/,
    runnerSettings: [
      /^(jest|vitest|ava|karma|playwright|cypress|nyc|c8|wdio|web-test-runner)([.-][\w.-]+)?\.conf(ig)?(\.[\w-]+)?\.(json|[cm]?[jt]s)$/,
      /^(jest|vitest)[.-](setup|workspace|projects|preset)\b/,
      /^(setup-?tests?|tests?[.-]setup|setup-?(jest|vitest))\.[cm]?[jt]sx?$/i,
      /^\.(mocharc|taprc|nycrc|c8rc)(\.|$)/,
      /^(mocha\.opts|jasmine\.json|bunfig\.toml)$/,
    ],
    generated: /\.min\.(js|css)$|\.([cm]?js|css|ts)\.map$|(^|\/)node_modules\//,
    installed: /(^|\/)node_modules(\/|$)/,
    byProducts: [
      'node_modules',
      '.nyc_output/',
      'coverage-final.json',
      '.eslintcache',
      '*.tsbuildinfo',
      '.tap/',
      '.turbo/',
    ],
    stray: /(^|\/)\.nyc_output\//,
  },
  reads: () =>
    /(^|\/)(package\.json|turbo\.jsonc?|lerna\.json|pnpm-(workspace|lock)\.yaml|\.npmrc|\.yarnrc(\.yml)?|playwright\.config\.[cm]?[jt]s)$/,
  roots: /^package\.json$/,
  detect: detectNode,
  application: { files: PLAYWRIGHT_CONFIG, read: readWebServer },
  scripts: resolveScripts,
  registries: { node: nodeSettings, deno: nodeSettings },
  publishedBy,
  actions,
  withoutRetries: { npm_config_fetch_retries: '0' },
  runners: [javascript, bun],
  commands,
  dependencies,
  syntax,
  output,
  edits,
  tampering,
};
