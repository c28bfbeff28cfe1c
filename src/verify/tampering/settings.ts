import { posix } from 'node:path';
import { collectEntries, parseSource, syntaxFor } from '../../ecosystems/index.ts';
import type { EmbeddedSettings } from '../../ecosystems/shared/embedded-settings.ts';
import { fileRole } from '../../policy/file-roles.ts';
import type { Flag } from '../../policy/flag.ts';
import { isComment } from '../../syntax/source.ts';
import { fingerprint } from '../../syntax/tokens.ts';
import type { ChangedFile } from '../../text/lines.ts';
import { changedLine, fileName, without } from '../../text/lines.ts';
import { changesContent } from './normalize.ts';

const EMBEDDED_SETTINGS = collectEntries(({ tampering }) => tampering?.embeddedSettings);

/** How to read the runner's settings in a manifest. Nothing for a file that holds none. */
export const embeddedSettings = (path: string): EmbeddedSettings | undefined =>
  EMBEDDED_SETTINGS.get(fileName(path)) ?? EMBEDDED_SETTINGS.get(`*${posix.extname(path)}`);

/** Changes to a runner's settings and hooks, in a file of their own or in a manifest. */
export function findChangedSettings(file: ChangedFile): Flag[] {
  const { path, from = path, status } = file;
  const flag = (message: string) => ({ kind: 'runner-settings-changed', message, path, line: changedLine(file) });
  const roles = [fileRole(from), fileRole(path)];
  if (!roles.includes('runner-settings'))
    return changedKeys(file).map((key) => flag(`The test runner's settings under "${key}" were changed.`));
  const keepsSettings = embeddedSettings(path) && from === path && changedKeys(file).length === 0;
  const isSame = roles[0] === roles[1] && (!changesContent(file) || onlyAddsFixtures(file) || keepsSettings);
  return isSame ? [] : [flag(`A file of test runner settings or hooks was ${status}.`)];
}

/** A file of hooks that gains only imports and fixtures that tests must ask for by name. */
function onlyAddsFixtures({ path, before, after }: ChangedFile): boolean {
  if (!syntaxFor(path)?.fixtureFiles?.test(path)) return false;
  const [old, fresh] = [statements(path, before, 'safe-to-remove'), statements(path, after, 'safe-to-add')];
  if (!old || !fresh) return false;
  const changed = [...without(old, fresh, ({ text }) => text), ...without(fresh, old, ({ text }) => text)];
  return changed.every(({ isSafe }) => isSafe);
}

function statements(path: string, text: string, capture: 'safe-to-add' | 'safe-to-remove') {
  const source = parseSource(path, text);
  if (!source || source.errors.length > 0) return undefined;
  const safe = new Set(source.find(capture).map(({ node }) => node));
  return source.root.children
    .filter((node) => !isComment(node))
    .map((node) => ({ text: fingerprint(source.slice(source.span(node))), isSafe: safe.has(node) }));
}

function changedKeys({ path, status, before, after }: ChangedFile): string[] {
  const [old, fresh] = [readSettings(path, before), readSettings(path, after)];
  if (!old || !fresh) return [];
  return [...new Set([...old.keys(), ...fresh.keys()])].filter(
    (key) => old.get(key) !== fresh.get(key) && (embeddedSettings(path)?.isFlagged?.(key, status) ?? true),
  );
}

function readSettings(path: string, text: string): Map<string, string> | undefined {
  if (!syntaxFor(path)?.settingsFiles?.test(path)) return embeddedSettings(path)?.read(text);
  const source = parseSource(path, text);
  if (!source) return undefined;
  const [settings] = source.find('runner-settings');
  return new Map(settings && [['test', fingerprint(source.slice(source.span(settings.node)))]]);
}
