import type { Ecosystem } from '../api.ts';
import { actions } from './actions.ts';
import { isInstall } from './bundle.ts';
import { dependencies } from './dependencies.ts';
import { detectRuby, reads } from './detect.ts';
import { edits } from './edits.ts';
import { output } from './output.ts';
import { bundlerSettings } from './registry.ts';
import { ruby } from './runner.ts';
import { syntax } from './syntax.ts';
import { tampering } from './tampering.ts';
import { RAKEFILES } from './test-command.ts';
import { toolchains } from './toolchains.ts';

/** Ruby, with Bundler. */
export const ecosystem: Ecosystem = {
  id: 'ruby',
  toolchains,
  files: {
    manifests: /^(Gemfile|gems\.rb|.+\.gemspec)$/,
    notCode: /^(Gemfile|gems\.rb|.+\.gemspec)$/,
    lockfiles: /^(Gemfile\.lock|gems\.locked)$/,
    // As in `lib/rack/test/cookie_jar.rb`.
    source: /^lib\/(.+\/)?(tests?|specs?)\/(.+\/)?(?!test_)[^/]+(?<!_test|_spec)\.rb$/,
    tests: /_(test|spec)\.rb$/,
    testsInTestFolder: /^(test|spec|tc)_(?!helper).*\.rb$/,
    // Shared examples and factories have no names of their own, and in a `spec` folder would pass for source.
    runByFolder: /\.rb$/,
    integrationTests: /(^|\/)test\/system\/.*\.rb$/,
    runnerSettings: [/^(\.rspec(-local)?|\.simplecov|(spec|rails)_helper\.rb)$/],
    generated: /(^|\/)db\/schema\.rb$|_pb\.rb$|(^|\/)sorbet\/rbi\/(gems|dsl)\//,
    installed: /(^|\/)vendor\/bundle\//,
    byProducts: [
      '/Gemfile.lock',
      '/gems.locked',
      '/.bundle',
      '/vendor/bundle',
      '/spec/examples.txt',
      '/log/test.log',
      '.rspec_status',
      '.yardoc/',
      '.byebug_history',
    ],
    stray: /(^|\/)(\.rspec_status|\.byebug_history|coverage\/\.resultset\.json)$/,
  },
  reads,
  roots: /^(Gemfile|gems\.rb)$/,
  detect: detectRuby,
  registries: { ruby: bundlerSettings },
  actions,
  runners: [ruby],
  commands: {
    programs: { ruby: /^(ruby|bundler?|gem|rake|rails|rspec)$/ },
    roles: { publishes: /^(gem push|rake release)(\s|$)/, online: /^bundler?[ -](audit|outdated)(\s|$)/ },
    installs: isInstall,
    launchers: /^(bundler?|ruby)$/,
    wrappers: /^bundler?$/,
    interpreters: /^ruby$/,
    taskRunners: /^rake$/,
    taskFiles: { rake: RAKEFILES },
    withSubcommand: /^(rake|rails)$/,
    kinds: { lint: /^(rake )?(rubocop|standard(rb)?)(\s|$)/, types: /^(srb tc|steep check)(\s|$)/ },
    // One task is nearly always one suite, while the default task often chains several.
    stopsAtRed: ({ program, args }) => (program === 'rake' && args.length !== 1 ? 'perhaps' : undefined),
  },
  dependencies,
  syntax,
  output,
  edits,
  tampering,
};
