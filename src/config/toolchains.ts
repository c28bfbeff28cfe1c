// The `toolchains` key of the repository's file.
import { z } from 'zod';
import { foldSpelling, nearest } from './spelling.ts';

/** The names that users may write. A test holds them to the toolchains that can be provided. */
export const TOOLCHAIN_NAMES = [
  ...['node', 'bun', 'deno', 'python', 'go', 'rust', 'java', 'maven', 'gradle', 'ruby', 'cmake'],
  ...['uv', 'golangci-lint', 'ninja', 'just', 'shellcheck', 'git-lfs', 'jq'],
  ...['postgresql', 'mysql', 'redis', 'valkey', 'mongodb'],
];

/** The characters of a version or a range. They leave no room for a path, an address, a channel or an option. */
export const VERSION_SYNTAX = /^(?:lts\/(?:[a-z]{1,20}|\*|-\d)|[\w^~<>=!*][\w .,^~<>=!*|+-]{0,99})$/i;

const version = z
  .union([z.string(), z.number()], 'must be a version, such as "22" or ">=3.10"')
  .transform((written) => String(written).trim())
  .refine((written) => VERSION_SYNTAX.test(written), 'must be a version, such as "22" or ">=3.10"');

const knownName = (written: string) => TOOLCHAIN_NAMES.find((name) => foldSpelling(name) === foldSpelling(written));

function unknownName(written: string): string {
  const meant = nearest(written, TOOLCHAIN_NAMES) ?? TOOLCHAIN_NAMES.find((name) => written.startsWith(name));
  return `is not a toolchain. ${meant ? `Did you mean ${meant}?` : `Here they are: ${TOOLCHAIN_NAMES.join(', ')}`}`;
}

/** The version of each toolchain, by name. */
export const toolchainVersions = z
  .record(z.string(), version)
  .transform((written, context) => {
    const versions: Record<string, string> = {};
    for (const [key, wanted] of Object.entries(written)) {
      const name = knownName(key);
      if (name && !(name in versions)) versions[name] = wanted;
      else {
        const message = name ? `is given twice. Keep one ${name}` : unknownName(key);
        context.addIssue({ code: 'custom', path: [key], message });
      }
    }
    return versions;
  })
  .default({});
