import { z } from 'zod';
import { ApiError } from './api-error.ts';

const cache_control = z.strictObject({ type: z.literal('ephemeral'), ttl: z.enum(['5m', '1h']).optional() }).nullish();
const toolId = z.string().regex(/^[\w-]+$/);
const object = z.record(z.string(), z.unknown());

const text = z.strictObject({
  type: z.literal('text'),
  text: z.string().regex(/\S/, 'text content blocks must contain non-whitespace text'),
  citations: z.array(object).nullish(),
  cache_control,
});
const media = z.looseObject({ type: z.enum(['image', 'document']), source: object, cache_control });
const thinking = z.strictObject({ type: z.literal('thinking'), thinking: z.string(), signature: z.string() });
const toolUse = z.strictObject({
  type: z.literal('tool_use'),
  id: toolId,
  name: z.string().min(1),
  input: object,
  caller: object.optional(),
  toolset_name: z.string().nullish(),
  cache_control,
});

/** A string is short for one text block. */
const blockList = <T extends z.ZodType>(block: T) =>
  z.preprocess((value) => {
    if (typeof value !== 'string') return value;
    return value ? [{ type: 'text', text: value }] : [];
  }, z.array(block));

const toolResult = z.strictObject({
  type: z.literal('tool_result'),
  tool_use_id: toolId,
  content: blockList(z.discriminatedUnion('type', [text, media])).default([]),
  is_error: z.boolean().optional(),
  cache_control,
});

const message = z.discriminatedUnion('role', [
  z.strictObject({
    role: z.literal('user'),
    content: blockList(z.discriminatedUnion('type', [text, media, toolResult])),
  }),
  z.strictObject({
    role: z.literal('assistant'),
    content: blockList(z.discriminatedUnion('type', [text, thinking, toolUse])),
  }),
  z.strictObject({ role: z.literal('system'), content: blockList(text) }),
]);

const anyTool = {
  cache_control,
  strict: z.boolean().optional(),
  defer_loading: z.boolean().optional(),
  allowed_callers: z.array(z.string()).optional(),
  input_examples: z.array(object).optional(),
};
const tool = z.discriminatedUnion('type', [
  z.strictObject({ ...anyTool, type: z.literal('bash_20250124'), name: z.literal('bash') }),
  z.strictObject({
    ...anyTool,
    type: z.literal('text_editor_20250728'),
    name: z.literal('str_replace_based_edit_tool'),
    max_characters: z.int().positive().nullish(),
  }),
  z.strictObject({
    ...anyTool,
    type: z.literal('custom').nullish(),
    name: z.string().regex(/^[\w-]{1,128}$/),
    description: z.string().optional(),
    input_schema: z.looseObject({ type: z.literal('object') }),
    eager_input_streaming: z.boolean().nullish(),
  }),
]);

const sampling = z.never('sampling parameters are not supported').optional();

const requestBody = z.strictObject({
  model: z.string(),
  max_tokens: z.int().min(1).max(128_000),
  messages: z.array(message).min(1, 'at least one message is required').max(100_000),
  system: blockList(text).default([]),
  tools: z.array(tool).default([]),
  tool_choice: z
    .strictObject({
      type: z.enum(['auto', 'any', 'tool', 'none']),
      name: z.string().optional(),
      disable_parallel_tool_use: z.boolean().optional(),
    })
    .optional(),
  thinking: z
    .strictObject({
      type: z.enum(['adaptive', 'enabled', 'disabled', 'between_tools']),
      budget_tokens: z.int().min(1024).optional(),
      display: z.enum(['summarized', 'omitted']).nullish(),
      block_binding: z.object({ prefix_mismatch_behavior: z.string() }).optional(),
    })
    .optional(),
  output_config: z
    .strictObject({
      effort: z.enum(['low', 'medium', 'high', 'xhigh', 'max']).nullish(),
      format: z.object({ type: z.literal('json_schema'), schema: object }).nullish(),
    })
    .optional(),
  cache_control,
  stream: z.boolean().optional(),
  stop_sequences: z.array(z.string()).optional(),
  metadata: z.strictObject({ user_id: z.string().nullish() }).optional(),
  service_tier: z.enum(['auto', 'standard_only']).optional(),
  inference_geo: z.string().nullish(),
  speed: z.enum(['standard', 'fast']).nullish(),
  temperature: sampling,
  top_p: sampling,
  top_k: sampling,
});

/** A request, with every string content spelled out as blocks. */
export type RequestBody = z.infer<typeof requestBody>;
export type RequestMessage = RequestBody['messages'][number];
export type ContentBlock = RequestMessage['content'][number];
export type CacheControl = NonNullable<RequestBody['cache_control']>;

export function parseRequestBody(json: string): RequestBody {
  const parsed = requestBody.safeParse(parseJson(json));
  if (parsed.success) return parsed.data;
  const complaints = parsed.error.issues.map((issue) =>
    issue.code === 'unrecognized_keys'
      ? `${[...issue.path, issue.keys[0]].join('.')}: Extra inputs are not permitted`
      : `${issue.path.join('.')}: ${issue.message}`,
  );
  throw new ApiError(complaints.join('; '));
}

function parseJson(json: string): unknown {
  try {
    return JSON.parse(json, (_key, value) => {
      // Cutting text through the middle of an emoji leaves half a surrogate pair, which the API cannot decode.
      if (typeof value === 'string' && !value.isWellFormed()) throw new SyntaxError('lone surrogate in string');
      return value;
    });
  } catch (error) {
    throw new ApiError(`The request body is not valid JSON: ${error}`);
  }
}
