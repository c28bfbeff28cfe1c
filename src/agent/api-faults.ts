import { APIError } from '@anthropic-ai/sdk';
import { errorMessage } from '../config/user-error.ts';
import { FatalError } from './errors.ts';

/** The API will not serve this request now, but would serve the same one later. */
export interface ApiOutage {
  kind: 'outage';
  reason: string;
  remedy: string;
  /** Whether it may be over within seconds. */
  transient: boolean;
  /** The wait that the API asked for in its headers. */
  askedMs?: number | undefined;
  /** When to try again if the outage lasts. */
  retryMs: number;
}

/** Why a call got no reply, in terms of what the conversation can do about it. */
export type ApiFault =
  | ApiOutage
  /** The API no longer accepts the history's thinking blocks, as after an upgrade changed a prompt. */
  | { kind: 'thinking-refused' }
  /** The API cannot use one of the request's images, as when it is damaged past its header. */
  | { kind: 'image-refused' }
  /** `window` is the model's limit in tokens, if the API named it. */
  | { kind: 'overflow'; window?: number | undefined }
  | { kind: 'failed'; error: FatalError };

const MINUTE_MS = 60_000;
/** The HTTP status for each type of error. An error in a stream that has started has a type and no status. */
const STATUS_BY_TYPE: Record<string, number> = {
  invalid_request_error: 400,
  authentication_error: 401,
  billing_error: 402,
  permission_error: 403,
  not_found_error: 404,
  request_too_large: 413,
  rate_limit_error: 429,
};

/** Decides what an error from the SDK means for the conversation. */
export function classifyApiError(error: unknown, model: string): ApiFault {
  const api = error instanceof APIError ? error : undefined;
  const message = api?.apiMessage || errorMessage(error);
  const status = api?.status ?? (api?.type ? (STATUS_BY_TYPE[api.type] ?? 500) : undefined);
  const outage = (what: string, remedy: string, transient: boolean, minutes: number): ApiOutage => ({
    kind: 'outage',
    reason: `${what}: ${message}`,
    remedy,
    transient: transient && api?.headers?.get('x-should-retry') !== 'false',
    askedMs: askedWait(api?.headers),
    retryMs: minutes * MINUTE_MS,
  });
  const failed = (what: string, next: string): ApiFault => ({
    kind: 'failed',
    error: new FatalError('blocked', `${what}: ${message}`, next),
  });

  if (status === undefined) {
    const remedy = 'If it lasts, the operator should check the network and ANTHROPIC_BASE_URL.';
    return outage("Anthropic's API cannot be reached", remedy, true, 1);
  }
  // Spend caps come as 400 or 429, and an empty balance has no code.
  if (
    status === 402 ||
    api?.errorCode?.endsWith('spend_limit_reached') ||
    /credit balance|usage limits/i.test(message)
  ) {
    const remedy = 'The operator should raise its limit or add credit.';
    return outage('The Anthropic account cannot spend more', remedy, false, 15);
  }
  if (status === 401 || status === 403) {
    const remedy = 'The operator should set ANTHROPIC_API_KEY to a valid key.';
    return outage("Anthropic's API refused the key", remedy, false, 5);
  }
  if (status === 429) {
    const remedy = "Wait a few minutes. If it happens often, the operator should raise the account's rate limits.";
    return outage("Anthropic's rate limit was reached", remedy, true, 1);
  }
  if (status >= 500 || status === 408 || status === 409) {
    return outage("Anthropic's API is busy", 'Wait a few minutes.', true, 1);
  }
  if (status === 404) return failed(`The model ${model} was not found`, 'Correct `model` in `.github/agent.yml`.');
  if (status === 413 || /prompt is too long|exceeds? (the )?context/i.test(message)) {
    return { kind: 'overflow', window: Number(/> (\d+)/.exec(message)?.[1]) || undefined };
  }
  if (/bound to a different conversation|invalid `signature`/i.test(message)) return { kind: 'thinking-refused' };
  if (status === 400 && /\bimages?\b/i.test(message)) return { kind: 'image-refused' };
  return failed("Anthropic's API refused the request", 'Check `model` in `.github/agent.yml`.');
}

function askedWait(headers: Headers | undefined): number | undefined {
  const after = headers?.get('retry-after') ?? '';
  const ms = Number(headers?.get('retry-after-ms')) || Number(after) * 1000 || Date.parse(after) - Date.now();
  return ms > 0 ? Math.ceil(ms) : undefined;
}
