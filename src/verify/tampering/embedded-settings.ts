import { collectEntries } from '../../ecosystems/index.ts';
import type { EmbeddedSettings } from '../../ecosystems/shared/embedded-settings.ts';
import { fileName } from '../../text/lines.ts';

const BY_NAME = collectEntries(({ tampering }) => tampering?.embeddedSettings);

/** How to read the runner's settings in a manifest. Nothing for a file that holds none. */
export const manifestAt = (path: string): EmbeddedSettings | undefined => BY_NAME.get(fileName(path));
