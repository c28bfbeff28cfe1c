import type { IncomingHttpHeaders } from 'node:http';

/** A request that the stand-in received. */
export interface GitHubRequest {
  /** As GitHub's documentation names it, such as `GET /app`; or `POST /graphql`, `git fetch`, `git push`, `unknown`. */
  route: string;
  method: string;
  path: string;
  params: Record<string, string>;
  query: Record<string, string>;
  headers: IncomingHttpHeaders;
  body?: unknown;
  /** 0 until it is answered. */
  status: number;
}

export interface GitHubResponse {
  status?: number;
  headers?: Record<string, string>;
  /** Bytes are sent as they are, anything else as JSON. */
  body?: unknown;
  /** Set when a refusal travels inside a 200, as in GraphQL and in the report on a push. */
  refusal?: string;
}
