import type { Dependencies } from '../api.ts';
import { type LockfileReader, requirementsMatching } from '../shared/manifests.ts';
import { onlineStep } from '../shared/project.ts';
import { toRange, type VersionRequest } from '../shared/versions.ts';
import { lockfileName } from './bundle.ts';
import { detectRuby } from './detect.ts';

function request(written: string): VersionRequest {
  const spec = written.replace(/\s#.*/, '');
  const options = spec.matchAll(/\b(?:git|github|gist|path|source|ref|tag|branch)(?::|\s*=>)\s*["']?([^"',\s]+)/g);
  const constraints = spec.match(/(?<=(?:^|[,[])\s*["'])[\d~<>=!][^"']*/g) ?? [];
  return { range: toRange(constraints.join(), 'exact'), sources: [...options].map(([, source = '']) => source) };
}

const bundler: LockfileReader = (text) =>
  text.split(/\n(?=\S)/).flatMap((section) =>
    [...section.matchAll(/^ {4}(\S+) \(([^)-]+)/gm)].map(([, name = '', version = '']) => ({
      name,
      version,
      elsewhere: !section.startsWith('GEM'),
    })),
  );

const GEMFILE = /(^|\/)(Gemfile|gems\.rb)$/;
const GEMSPEC = /\.gemspec$/;
const GEM = /^[ \t]*gem[ (]+["']([\w.-]+)["'],?(.*)$/gm;
const DEPENDENCY =
  /^[ \t]*\w+\.add_(?:runtime_|development_)?dependency[ (]+(?:["']|%q.)([\w.-]+).(?:\.freeze)?,?(.*)$/gm;

/** A lockfile names the Gemfile's sources and never their mirrors, so there is nothing to take out of it. */
export const dependencies: Dependencies = {
  manifests: [
    { file: GEMFILE, read: (text) => requirementsMatching(text, GEM), request },
    { file: GEMSPEC, read: (text) => requirementsMatching(text, DEPENDENCY), request },
  ],
  lockfiles: [
    { file: /^Gemfile\.lock$/, manifests: ['Gemfile'], read: bundler },
    { file: /^gems\.locked$/, manifests: ['gems.rb'], read: bundler },
  ],
  relock: {
    lockfiles: ['Gemfile.lock', 'gems.locked'],
    steps(tree, changed) {
      const changesGems = changed.some(({ path }) => GEMFILE.test(path) || GEMSPEC.test(path));
      // A Gemfile that only serves another language's tools is left alone when that language's packages change.
      const isDue = changesGems || (changed.length === 0 && detectRuby(tree) !== undefined);
      return isDue && tree.has(lockfileName(tree) ?? '') ? [onlineStep('bundle lock || bundle lock --local')] : [];
    },
  },
};
