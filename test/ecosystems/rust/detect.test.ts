import { expect, test } from 'vitest';
import { detected } from '../detected.ts';

const member = { 'cli/Cargo.toml': '' };

test.each(['[package]\n[workspace]\nmembers = ["cli"]', '[workspace]\ndefault-members = ["lib"]'])(
  'the default members of %j are also tested without the features that others turn on',
  async (manifest) => {
    const { listed } = await detected({ 'Cargo.toml': manifest, ...member });
    expect(listed).toEqual(['test: cargo test --workspace', 'other: cargo test']);
  },
);

test('a crate below one that is no workspace is tested apart', async () => {
  const { listed } = await detected({ 'Cargo.toml': '[package]', ...member });
  expect(listed).toEqual(['test: cargo test --workspace', 'test: cli: cargo test --workspace']);
});

test.each([
  { 'Cargo.toml': '[workspace]\nmembers = ["cli"]\n[workspace.package]', ...member },
  { 'Cargo.toml': '[package]\n[workspace]' },
])('%j is tested once', async (files) => {
  expect((await detected(files)).listed).toEqual(['test: cargo test --workspace']);
});
