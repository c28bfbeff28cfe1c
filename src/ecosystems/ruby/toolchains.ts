import { libraryNeeds, pinDefault, plainVersionFile, stated, type ToolchainSupport } from '../shared/toolchains.ts';

const gem = (name: string) => new RegExp(`^[ \\t]*gem[ (]["']${name}["']`);

export const toolchains: ToolchainSupport = {
  provides: [
    {
      name: 'ruby',
      programs: ['ruby', 'gem', 'bundle', 'rake'],
      debian: /^ruby(-dev|-full)?$/,
      probe: 'ruby --version',
      normalize: (version) => version.replace(/^ruby-?|-?p\d+$|@.*/g, '') || '*',
      lineLength: 2,
      preferred: '3.3',
      installations: '"$RBENV_ROOT"/versions/[0-9]*',
      pinHost: pinDefault('rbenv'),
      conda: { packages: ['ruby'], callsCompiler: true },
      loadsLibraries: true,
    },
    { name: 'bundler', probe: 'bundle --version', needs: ['ruby'] },
  ],
  versionFiles: [
    plainVersionFile('ruby', /^\.ruby-version$/),
    { path: /^Gemfile$/, read: (text) => stated('ruby', text, /^[ \t]*ruby[ (]["']([^"'\n#]+)["']/m) },
    {
      path: /^[^/]+\.gemspec$/,
      read: (text) => stated('ruby', text, /^[^\n#]{0,80}\.required_ruby_version[^\n"']{1,40}["']([^"'\n#]+)["']/m),
    },
    libraryNeeds(/^Gemfile$/, { libpq: gem('pg'), libmysqlclient: gem('mysql2'), libcurl: gem('curb') }),
  ],
};
