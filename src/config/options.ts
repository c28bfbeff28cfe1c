import { z } from 'zod';
import { repositoryConfig } from './repository.ts';

/** A JSON Schema, or a part of one. */
export type Shape = z.core.JSONSchema.JSONSchema;

/** What may be written in the repository's file, as JSON Schema. */
export const FILE_SHAPE: Shape = z.toJSONSchema(repositoryConfig, { io: 'input', target: 'draft-7' });

/** The alternatives of a union, or else the shape alone. */
export function unionMembers(shape: unknown): Shape[] {
  if (typeof shape !== 'object' || shape === null) return [];
  const { anyOf, oneOf, type } = shape as Shape;
  const types = Array.isArray(type) ? type.map((one) => ({ ...shape, type: one })) : undefined;
  return (anyOf ?? oneOf ?? types)?.flatMap(unionMembers) ?? [shape as Shape];
}

/** Every option at any depth, by its dotted name: `budget.usd`, and `checks[].run` for one in a list. */
export function listOptions(shape: unknown, name = ''): { name: string; shape: Shape }[] {
  return unionMembers(shape).flatMap(({ items, properties = {}, additionalProperties }) => [
    ...listOptions(items, `${name}[]`),
    ...listOptions(additionalProperties, `${name}.*`),
    ...Object.entries(properties).flatMap(([key, inner]) => {
      const option = { name: name ? `${name}.${key}` : key, shape: inner as Shape };
      return [option, ...listOptions(inner, option.name)];
    }),
  ]);
}
