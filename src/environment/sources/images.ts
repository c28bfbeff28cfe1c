import { collectEntries } from '../../ecosystems/index.ts';

const OFFICIAL = collectEntries(({ actions }) => actions?.images);
const FOR_DEV_CONTAINERS = collectEntries(({ actions }) => actions?.devImages);

/** Whether a name is that of a toolchain which has an image. */
export const isToolchainName = (name: string): boolean => [...OFFICIAL.values()].includes(name.toLowerCase());

/** The toolchain that an image is the official or the dev containers' image of, with the version that its tag names. */
export function imageToolchain(reference: string): { name: string; version?: string } | undefined {
  const [image = '', tag = ''] = reference.slice(reference.lastIndexOf('/') + 1).split(/[:@]/);
  const dev = reference.includes('devcontainers/') ? FOR_DEV_CONTAINERS.get(image) : undefined;
  const name = dev?.toolchain ?? OFFICIAL.get(image);
  // In `1-3.12-bookworm`, the image's own release comes first.
  const version = dev ? tag.split('-').findLast((part) => dev.version.test(part)) : /^\d+(\.\d+)*/.exec(tag)?.[0];
  return name ? { name, ...(version && { version }) } : undefined;
}
