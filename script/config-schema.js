// Writes docs/agent.schema.json from the zod schema, with each option's row in docs/configuration.md as its description.
import { readFileSync, writeFileSync } from 'node:fs';
import { FILE_SHAPE, listOptions, unionMembers } from '../src/config/options.ts';

const docs = (name) => new URL(`../docs/${name}`, import.meta.url);

/** Throws if an option has no row, or a row no option. */
export function configSchema(page = readFileSync(docs('configuration.md'), 'utf8')) {
  const table = page.slice(page.indexOf('## Keys')).split('\n## ')[0];
  const rows = new Map(
    [...table.matchAll(/^\| (`.*?) \| .*? \| (.*?) +\|$/gm)].flatMap(([, keys, meaning]) =>
      [...keys.matchAll(/`(.*?)`/g)].map(([, key]) => [key, meaning.replace(/\[([^\]]+)\]\(.*?\)/g, '$1')]),
    ),
  );
  const schema = structuredClone(FILE_SHAPE);
  const options = listOptions(schema);
  const names = options.map(({ name }) => name);
  // A section is documented by its members.
  const undocumented = names.filter((name) => !rows.has(name) && !names.some((other) => other.startsWith(`${name}.`)));
  if (undocumented.length > 0) throw new Error(`docs/configuration.md has no row for ${undocumented.join(', ')}.`);
  const unknown = [...rows.keys()].filter((key) => !names.includes(key));
  if (unknown.length > 0) throw new Error(`docs/configuration.md names what is no option: ${unknown.join(', ')}.`);

  for (const { name, shape } of options) {
    if (rows.has(name)) shape.description = rows.get(name);
    // What zod adds to every integer.
    for (const form of unionMembers(shape)) if (form.maximum === Number.MAX_SAFE_INTEGER) delete form.maximum;
  }
  return { $schema: schema.$schema, title: "Patchproof's .github/agent.yml", ...schema };
}

if (process.argv[1] === import.meta.filename)
  writeFileSync(docs('agent.schema.json'), `${JSON.stringify(configSchema(), null, 2)}\n`);
