import { canonical, entriesAt, parseDocument } from '../../text/document.ts';
import { type ChangedFile, fileName } from '../../text/lines.ts';
import type { Tampering } from '../api.ts';
import { structuredSettings } from '../shared/embedded-settings.ts';

const TEST_SCRIPT = /^(pre|post)?(tests?|unit|spec|e2e|jest|vitest|mocha|cover|coverage)($|[:_-])|[:_-]tests?$/;
const RUNS_WITH_CHECKS = /^((pre|post)?install|prepare|(pre|post)(test|build)|(lint|typecheck|types|check)(:.*)?)$/;

/** A package that comes or goes brings or takes its own tests, so only one that stays can weaken them. */
const stays = (status: ChangedFile['status']) => status !== 'added' && status !== 'deleted';

const packageSettings = structuredSettings(
  'package.json',
  (document) => [
    ...['jest', 'mocha', 'ava', 'tap', 'nyc', 'c8'].map((key) => [key]),
    ...entriesAt(document, 'scripts').flatMap(([name]) => (TEST_SCRIPT.test(name) ? [['scripts', name]] : [])),
  ],
  (document) => JSON.stringify(document, null, 2),
);

function changedScripts({ path, status, before, after }: ChangedFile) {
  if (fileName(path) !== 'package.json') return undefined;
  const documents = [before, after].map((text) => parseDocument(path, text));
  if (!stays(status) || documents.includes(undefined)) return [];
  const [old, fresh] = documents.map((document) => new Map(entriesAt(document, 'scripts')));
  // Of new scripts, only a hook runs without being asked for.
  const hooks = [...(fresh?.keys() ?? [])].filter((name) => /^(pre|post|install)/.test(name));
  return [...new Set([...(old?.keys() ?? []), ...hooks])]
    .filter((name) => TEST_SCRIPT.test(name) || RUNS_WITH_CHECKS.test(name))
    .filter((name) => canonical(old?.get(name)) !== canonical(fresh?.get(name)))
    .map((name) => ({ name, message: `The script "${name}" was changed.` }));
}

export const tampering: Tampering = {
  switches: [
    {
      file: /(^|\/)(\.npmrc|\.yarnrc(\.yml)?|pnpm-workspace\.yaml)$/,
      line: /^(script-?shell|node-?options|yarn-?path)/i,
      kind: 'runner-settings-changed',
    },
    {
      file: /(^|\/)tsconfig[^/]*\.json$/,
      line: /"(strict\w*|noImplicit\w+|checkJs)": ?false|"noCheck": ?true/,
      kind: 'suppression-added',
    },
    {
      file: /(^|\/)(\.eslintrc[^/]*|eslint\.config\.\w+|biome\.jsonc?)$/,
      line: /: ?\[?["']off["']/,
      kind: 'suppression-added',
    },
    { file: /(^|\/)\.eslintignore$/, line: /^[^#!]/, kind: 'suppression-added' },
  ],
  embeddedSettings: {
    // Scripts get a flag of their own kind.
    'package.json': { ...packageSettings, isFlagged: (key, status) => stays(status) && !key.startsWith('scripts.') },
  },
  changedScripts,
  steersRunner: /(^|\/)(vite\.config\.\w+|\.npmrc|\.yarnrc(\.yml)?)$/,
  runnerPackages: /^(vitest|jest|mocha|ava|tap|chai|expect)$/,
};
