import { ApiError } from './api-error.ts';
import { digest, type Part } from './prompt.ts';
import type { RequestBody } from './request-body.ts';

const LIFETIME_MS = { '5m': 5 * 60_000, '1h': 60 * 60_000 };
const LOOKBACK = 20;

export interface InputUsage {
  input_tokens: number;
  cache_read_input_tokens: number;
  cache_creation_input_tokens: number;
  cache_creation: { ephemeral_5m_input_tokens: number; ephemeral_1h_input_tokens: number };
}

interface Prefix {
  key: string;
  tokens: number;
  position: number;
  /** Set where the request has a breakpoint. */
  ttl: keyof typeof LIFETIME_MS | undefined;
}

/** Refuses too many cache breakpoints, or lifetimes in the wrong order. */
export function checkBreakpoints(parts: Part[]): void {
  const ttls = parts.flatMap((part) => part.breakpoints.map(({ ttl }) => ttl ?? '5m'));
  if (ttls.length > 4) {
    throw new ApiError(`A maximum of 4 blocks with cache_control may be provided. Found ${ttls.length}.`);
  }
  if (ttls.includes('5m') && ttls.lastIndexOf('1h') > ttls.indexOf('5m')) {
    throw new ApiError("A ttl='1h' cache_control block must not come after a ttl='5m' cache_control block.");
  }
}

/** Works out the cache reads and writes that the real API would report for a request. */
export class PromptCache {
  readonly #entries = new Map<string, { usedAt: number; lifetime: number }>();

  /** Reads the longest live prefix within reach of a breakpoint, and writes at the breakpoints. */
  use(body: RequestBody, parts: Part[], minimum: number, now: number): InputUsage {
    const prefixes = listPrefixes(body, parts);
    const breakpoints = prefixes.filter(({ ttl, tokens }) => ttl && tokens >= minimum);
    const hit = prefixes.findLast(({ key, tokens, position }) => {
      const entry = this.#entries.get(key);
      if (!entry || now - entry.usedAt >= entry.lifetime) return false;
      return breakpoints.some((mark) => mark.tokens >= tokens && mark.position - position < LOOKBACK);
    });
    const entry = hit && this.#entries.get(hit.key);
    if (entry) entry.usedAt = now;

    const read = hit?.tokens ?? 0;
    const written = { ephemeral_5m_input_tokens: 0, ephemeral_1h_input_tokens: 0 };
    let cached = read;
    for (const { key, tokens, ttl = '5m' } of breakpoints) {
      this.#entries.set(key, { usedAt: now, lifetime: LIFETIME_MS[ttl] });
      written[`ephemeral_${ttl}_input_tokens`] += Math.max(0, tokens - cached);
      cached = Math.max(cached, tokens);
    }
    return {
      input_tokens: (prefixes.at(-1)?.tokens ?? 0) - cached,
      cache_read_input_tokens: read,
      cache_creation_input_tokens: cached - read,
      cache_creation: written,
    };
  }
}

function listPrefixes(body: RequestBody, parts: Part[]): Prefix[] {
  const settings = JSON.stringify([body.tool_choice, body.thinking, body.output_config?.effort]);
  let prefix: Prefix = { key: body.model, tokens: 0, position: 0, ttl: undefined };
  return parts.map(({ source, block, text, tokens, breakpoints: [mark] }, index) => {
    const continuesRun = block?.type.startsWith('tool_') && block.type === parts[index - 1]?.block?.type;
    prefix = {
      key: digest(prefix.key, source, text, block ? settings : ''),
      tokens: prefix.tokens + tokens,
      position: prefix.position + (continuesRun ? 0 : 1),
      ttl: mark && (mark.ttl ?? '5m'),
    };
    return prefix;
  });
}
