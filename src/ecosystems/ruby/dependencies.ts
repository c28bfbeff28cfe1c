import type { Dependencies } from '../api.ts';
import { type LockfileReader, requirementsMatching } from '../shared/manifests.ts';
import { toRange, type VersionRequest } from '../shared/versions.ts';

function request(written: string): VersionRequest {
  const spec = written.replace(/\s#.*/, '');
  const options = spec.matchAll(/\b(?:git|github|gist|path|source|ref|tag|branch)(?::|\s*=>)\s*["']?([^"',\s]+)/g);
  const constraints = spec.match(/(?<=(?:^|,)\s*["'])[\d~<>=!][^"']*/g) ?? [];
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

export const dependencies: Dependencies = {
  manifests: [
    {
      file: /(^|\/)Gemfile$/,
      read: (text) => requirementsMatching(text, /^[ \t]*gem ["']([\w.-]+)["'],?(.*)$/gm),
      request,
    },
  ],
  lockfiles: [{ file: /^Gemfile\.lock$/, manifests: ['Gemfile'], read: bundler }],
};
