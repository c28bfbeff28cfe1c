import { z } from 'zod';

const text = z.string().trim().min(1, 'must not be empty');
const scalar = z.union([z.string(), z.number(), z.boolean()]).transform(String);
const port = scalar.refine((one) => /^(\d{1,5}:)?\d{1,5}$/.test(one), 'must be a port, or two as in "5433:5432"');

const COMMAND_KEYS = ['name', 'run', 'ready'] as const;
const IMAGE_KEYS = ['env', 'ports', 'command'] as const;

/**
 * One item of `services:`, given by its commands or by its image. It is one object and no union of two, so that a
 * mistake is reported at its key.
 */
export const serviceDeclaration = z
  .strictObject({
    name: text.optional(),
    run: text.optional(),
    ready: text.optional(),
    timeout: z.number().positive().max(86_400).default(60),
    image: text.optional(),
    env: z.record(z.string().regex(/^[A-Za-z_]\w*$/), scalar).optional(),
    ports: z.array(port).optional(),
    command: z.array(scalar).optional(),
  })
  .superRefine((service, context) => {
    const fault = (key: string, message: string) => context.addIssue({ code: 'custom', path: [key], message });
    if (service.image) {
      for (const key of ['run', 'ready'] as const) if (service[key]) fault(key, 'cannot be given with an image');
      return;
    }
    for (const key of COMMAND_KEYS) if (!service[key]) fault(key, 'is required, unless the service has an image');
    for (const key of IMAGE_KEYS) if (service[key]) fault(key, 'can be given only with an image');
  });

export type ServiceDeclaration = z.infer<typeof serviceDeclaration>;
