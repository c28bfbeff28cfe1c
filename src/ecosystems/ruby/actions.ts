import type { Actions, KnownAction } from '../shared/actions.ts';

const ruby: KnownAction = ({ 'ruby-version': wanted, 'bundler-cache': installs, 'working-directory': cwd }) => {
  const isFile = wanted !== undefined && /^\.|\.toml$/.test(wanted);
  const version = wanted === 'default' || wanted === 'ruby' ? undefined : wanted;
  return {
    toolchains: [isFile ? { name: 'ruby', versionFile: wanted } : { name: 'ruby', version }],
    run: installs === 'true' ? 'bundle install' : undefined,
    cwd,
  };
};

export const actions: Actions = {
  known: { 'ruby/setup-ruby': ruby, 'ruby/setup-ruby-pkgs': ruby, 'actions/setup-ruby': ruby },
  images: { ruby: 'ruby' },
  devImages: { ruby: { toolchain: 'ruby', version: /^(2\.[5-7]|[34]\.\d)$/ } },
};
