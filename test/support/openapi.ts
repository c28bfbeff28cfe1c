import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import Ajv from 'ajv';
import addFormats from 'ajv-formats';

/** One of GitHub's descriptions, read on first use. Only the schemas that are asked for are compiled. */
function description(name, file) {
  let document = null;
  const read = () => {
    const dir = dirname(createRequire(import.meta.url).resolve(name));
    document ??= JSON.parse(readFileSync(join(dir, 'generated', file), 'utf8'));
    return document;
  };
  const follow = (node) =>
    node?.$ref
      ? node.$ref
          .split('/')
          .slice(1)
          .reduce((parent, key) => parent[key], read())
      : node;
  return { read, follow };
}

const rest = description('@octokit/openapi', 'ghes-3.17.json');
const webhooks = description('@octokit/openapi-webhooks', 'ghes-3.17.json');

/** Spells references out, and turns OpenAPI's `nullable` into JSON Schema. */
function toJsonSchema(node, source) {
  if (Array.isArray(node)) return node.map((item) => toJsonSchema(item, source));
  if (typeof node !== 'object' || node === null) return node;
  const { nullable, discriminator: _, ...fields } = source.follow(node);
  const schema = Object.fromEntries(Object.entries(fields).map(([key, value]) => [key, toJsonSchema(value, source)]));
  return nullable || node.nullable ? { anyOf: [schema, { type: 'null' }] } : schema;
}

const options = { strict: false, allErrors: true, validateSchema: false, logger: false, code: { optimize: false } };
const exact = addFormats(new Ajv(options));
const fromText = addFormats(new Ajv({ ...options, coerceTypes: true }));
const compiled = new Map();

function complaints(name, value, schemaOf, { source = rest, ajv = exact } = {}) {
  if (!compiled.has(name)) compiled.set(name, ajv.compile(toJsonSchema(schemaOf(), source)));
  const validate = compiled.get(name);
  if (validate(value)) return [];
  return validate.errors.map(({ instancePath, message, params }) =>
    `${name}${instancePath} ${message} ${params.additionalProperty ?? ''}`.trim(),
  );
}

function operationOf(route) {
  const [method, path] = route.split(' ');
  return rest.read().paths[path]?.[method.toLowerCase()];
}

/** GitHub ignores a field that it does not know, which hides the mistake, so here one counts as a fault. */
const closed = (schema) => ({ additionalProperties: !schema.properties, ...schema });

function parametersOf(operation) {
  const parameters = (operation.parameters ?? []).map(rest.follow);
  return closed({
    properties: Object.fromEntries(parameters.map(({ name, schema }) => [name, schema])),
    required: parameters.filter(({ required }) => required).map(({ name }) => name),
  });
}

/** For `GitHubStandIn.start({ validate })`: what GitHub's OpenAPI description finds wrong with a request. */
export function validateRequest({ route, params, query, body }) {
  const operation = operationOf(route);
  if (!operation) return [`${route} is not in GitHub's description`];
  const { required, content } = rest.follow(operation.requestBody) ?? {};
  const bodySchema = () => closed(rest.follow(content?.['application/json'].schema) ?? { properties: {} });
  return [
    ...complaints(`${route} parameters`, { ...params, ...query }, () => parametersOf(operation), { ajv: fromText }),
    ...(required || body !== undefined ? complaints(`${route} body`, body, bodySchema) : []),
  ];
}

export function validateResponse(route, { status, data }) {
  const response = rest.follow(operationOf(route).responses[status]);
  if (!response) return [`${route} never answers ${status}`];
  return complaints(`${route} ${status}`, data, () => response.content['application/json'].schema);
}

export function validateWebhook({ event, payload }) {
  const name = [event, payload.action].filter(Boolean).join('-').replaceAll('_', '-');
  const schemaOf = () => webhooks.read().webhooks[name].post.requestBody.content['application/json'].schema;
  return complaints(name, payload, schemaOf, { source: webhooks });
}
