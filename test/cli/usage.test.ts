import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { commands } from '../../src/cli/main.ts';

const page = (name) => readFileSync(new URL(`../../docs/${name}`, import.meta.url), 'utf8');
const listFlags = ({ options }) => options.map(({ long }) => long);
const all = commands(new AbortController().signal, () => undefined).commands;

test('the docs list every command with its flags, and no others', () => {
  const rows = [...page('cli.md').matchAll(/^\| `patchproof (\w+)(.*?)`/gm)];
  const options = [...page('cli.md').matchAll(/^\| `(--[\w-]+).*?\|(.*?)\|/gm)];
  const flags = (name, usage) => [
    ...(usage.match(/--[\w-]+/g) ?? []),
    ...options.flatMap(([, flag, commands]) => (commands.includes(`\`${name}\``) ? flag : [])),
  ];
  const listed = Object.fromEntries(rows.map(([, name, usage]) => [name, [...new Set(flags(name, usage))].sort()]));
  expect(listed).toEqual(Object.fromEntries(all.map((command) => [command.name(), listFlags(command).sort()])));
});

test("eval's page names each of its commands and flags", () => {
  const { commands: parts } = all.find((command) => command.name() === 'eval');
  const names = parts.flatMap((part) => [`eval ${part.name()}`, ...listFlags(part)]);
  expect(names.filter((name) => !page('eval.md').includes(name))).toEqual([]);
});
