import { quote } from '../../text/quote.ts';
import type { Dependencies } from '../api.ts';
import { type ManifestReader, requirementsMatching } from '../shared/manifests.ts';
import { onlineStep } from '../shared/project.ts';
import { plainRequest, type VersionRequest } from '../shared/versions.ts';

const goMod: ManifestReader = (text) =>
  requirementsMatching(
    text.replace(/\/\/.*/g, ''),
    /^[ \t]*(?:(?:require|replace)[ \t]+)?(\S+)[ \t]+((?:v\d|=>).*)$/gm,
  );

function request(spec: string): VersionRequest {
  return spec.includes('=>') ? { sources: spec.replace(/.*=>\s*/, '').split(/\s+/) } : plainRequest(spec);
}

/** Go writes what a module needs into the manifest too. */
function withoutIndirect(text: string, approved: string[]): string {
  const modules = new Set(approved.flatMap((entry) => entry.split(/[@\s]/)));
  const isApproved = (line: string) => line.split(/\s+/).some((word) => word.includes('/') && modules.has(word));
  return text.replace(/^.*\/\/ indirect$/gm, (line) => (isApproved(line) ? line : ''));
}

/** No lockfile is read, since the manifest holds exact versions. */
export const dependencies: Dependencies = {
  manifests: [{ file: /(^|\/)go\.(mod|work)$/, read: goMod, request, withoutIndirect }],
  relock: {
    manifests: ['go.mod'],
    steps(_, changed) {
      const modules = changed.filter(({ path }) => path === 'go.mod').map(({ name, spec }) => quote(`${name}@${spec}`));
      return modules.length > 0 ? [onlineStep(`go get -- ${modules.join(' ')}`)] : [];
    },
  },
};
