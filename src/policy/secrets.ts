import type { ChangedFile } from '../text/lines.ts';
import type { Flag } from './flag.ts';

interface Found {
  what: string;
  start: number;
  end: number;
}

/** Forms that secretlint does not know, or knows at one length only. */
const OWN_PATTERNS: [string, RegExp][] = [
  ['a GitHub App token', /(?<![\w-])ghs_\d+_[\w-]{10,}\.[\w-]{10,}\.[\w-]{10,}/g],
  ['an Anthropic key', /(?<![\w-])sk-ant-[a-z]+\d\d-[\w-]{80,}/g],
];

/** Secrets that the change adds. One that was already in a changed file, even another, is not the change's doing. */
export async function findSecrets(files: ChangedFile[]): Promise<Flag[]> {
  const written = files.filter(({ before, after }) => after !== '' && after !== before);
  if (written.length === 0) return [];
  const scan = await loadScanner();
  const added: { secret: string; flag: Flag }[] = [];
  for (const { path, after } of written) {
    let [line, at] = [1, 0];
    for (const { what, start, end } of (await scan(path, after)).sort((a, b) => a.start - b.start)) {
      for (; at < start; at++) if (after[at] === '\n') line++;
      added.push({
        secret: after.slice(start, end),
        flag: { kind: 'secret', message: `This looks like ${what}.`, path, line },
      });
    }
  }
  if (added.length === 0) return [];
  const known = new Set<string>();
  for (const { path, from = path, before } of files) {
    for (const { start, end } of await scan(from, before)) known.add(before.slice(start, end));
  }
  const fresh = added.filter(({ secret }) => !known.has(secret));
  return [...new Map(fresh.map(({ flag }) => [`${flag.line}:${flag.path}`, flag])).values()];
}

/** `text` with everything that looks like a secret taken out, for showing it to people. */
export async function maskSecrets(text: string): Promise<string> {
  const scan = await loadScanner();
  let [masked, at] = ['', 0];
  for (const { start, end } of (await scan('text.txt', text)).sort((a, b) => a.start - b.start)) {
    if (start >= at) masked += `${text.slice(at, start)}[redacted]`;
    at = Math.max(at, end);
  }
  return masked + text.slice(at);
}

async function loadScanner(): Promise<(path: string, content: string) => Promise<Found[]>> {
  const [{ lintSource }, { secretLintProfiler }, preset] = await Promise.all([
    import('@secretlint/core'),
    import('@secretlint/profiler'),
    import('@secretlint/secretlint-rule-preset-recommend'),
  ]);
  // It is on by default, and keeps 35 KB for every scan until the process ends.
  secretLintProfiler.setEnabled(false);
  // Without its filter rule, a `secretlint-disable` comment has no effect.
  const rules = preset.rules
    .filter((rule) => !rule.meta.id.endsWith('filter-comments'))
    .map((rule) => ({ id: rule.meta.id, rule }));
  return async (path, content) => {
    // A rule for `.p12` files would read that path from this host's disk.
    const filePath = path.replace(/\.p12$/, '');
    const { messages } = await lintSource({
      source: { filePath, content, ext: /\.\w+$/.exec(filePath)?.[0] ?? '', contentType: 'text' },
      options: { config: { rules }, maskSecrets: true, noPhysicFilePath: true },
    });
    return [
      ...messages.map(({ ruleId, range: [start, end] }) => ({
        what: `a secret (secretlint's ${ruleId.replace(/.*-rule-/, '')} rule)`,
        start,
        end,
      })),
      ...OWN_PATTERNS.flatMap(([what, pattern]) =>
        [...content.matchAll(pattern)].map(({ 0: text, index }) => ({ what, start: index, end: index + text.length })),
      ),
    ];
  };
}
