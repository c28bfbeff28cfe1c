import { z } from 'zod';

const failure = z.object({ errors: z.array(z.object({ type: z.string().optional(), message: z.string() })) });

/** GraphQL reports a rate limit or a fault of its own with a 200. This throws them with the status that REST would give. */
export function unlessGraphqlFault<Response extends { data: unknown }>(response: Response): Response {
  const errors = Object(response.data).errors ? (failure.safeParse(response.data).data?.errors ?? []) : [];
  for (const { type, message } of errors) {
    const status = type?.startsWith('RATE_LIMIT') ? 429 : message.startsWith('Something went wrong') ? 500 : undefined;
    if (status) throw Object.assign(new Error(message), { name: 'HttpError', status, response });
  }
  return response;
}
