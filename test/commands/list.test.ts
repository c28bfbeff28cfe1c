import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { remark } from 'remark';
import remarkGfm from 'remark-gfm';
import { expect, test } from 'vitest';
import { commandTable, helpNotice } from '../../src/commands/help.ts';
import { COMMANDS } from '../../src/commands/index.ts';
import { parseCommand } from '../../src/commands/parse.ts';

const ROOT = join(import.meta.dirname, '../..');

test("the manual's table is the list's (run this file with `--update` to rewrite it)", async () => {
  const path = join(ROOT, 'docs/commands.md');
  const between = /(?<=<!-- commands:start -->).*(?=<!-- commands:end -->)/s;
  const page = readFileSync(path, 'utf8');
  expect(page).toMatch(between);
  // With its columns lined up, as the formatter wants them.
  const table = remark().use(remarkGfm).processSync(commandTable(COMMANDS));
  await expect(page.replace(between, () => `\n\n${table}\n`)).toMatchFileSnapshot(path);
});

test('no word names two commands', () => {
  const words = COMMANDS.flatMap(({ name, aliases = [] }) => [name, ...aliases]);
  expect([...new Set(words)]).toEqual(words);
});

test.each(COMMANDS)('$name is parsed, and its near misses get the help', ({ name }) => {
  expect(parseCommand(`/agent ${name}`).command).toBe(name);
  for (const miss of [`/agents ${name}`, `/agent-${name}`]) expect(parseCommand(miss).command).toBe('help');
});

test.each([
  ['approve', 'works on issues only'],
  ['fix', 'works on pull requests only'],
  ['reveiw', 'is not a command, so nothing was started. Did you mean `/agent review`?'],
  ['help', 'Guidance may follow `retry`, `review` and `fix`.'],
])('the help for %s says: %s', (word, text) => {
  expect(helpNotice(COMMANDS, word)).toContain(text);
});

test("turning a delivery into a job loads neither the pipelines nor the model's SDK", () => {
  const loaded = new Set([join(ROOT, 'src/app/events/to-job.ts')]);
  for (const file of loaded) {
    if (!file.startsWith(ROOT)) continue;
    for (const [, from] of readFileSync(file, 'utf8').matchAll(/^import (?!type )[^;]*?'([^']+)';/gm))
      loaded.add(from.startsWith('.') ? join(dirname(file), from) : from);
  }
  expect(loaded).toContain(join(ROOT, 'src/commands/retry.ts'));
  expect([...loaded].filter((one) => /@anthropic-ai|src\/(pipelines|agent|verify)\//.test(one))).toEqual([]);
});
