import { z } from 'zod';
import { checkConfig, envConfig } from '../../config/repository.ts';
import { serviceDeclaration } from '../../config/services.ts';
import { toolchainVersions } from '../../config/toolchains.ts';
import { defineRole, resultTool } from './role.ts';

/** An environment, in the shapes of the repository's configuration. */
export const proposedEnvironment = z.object({
  toolchains: toolchainVersions.optional().describe('The version of each, by name, such as {"node": "22"}'),
  setup: z
    .string()
    .trim()
    .min(1)
    .optional()
    .describe('One script that installs all dependencies, in place of the set-up that was found. It has the network'),
  checks: z.array(checkConfig).optional().describe('Checks to add to those that were found'),
  services: z.array(serviceDeclaration).optional().describe('Servers that run beside the tests'),
  env: envConfig.optional(),
});

const submission = proposedEnvironment.extend({
  blocked: z
    .union([z.string(), z.boolean()])
    .optional()
    .describe('Only if the tests cannot run here: why, and what a maintainer would have to do'),
});

/** Proposes an environment for a repository whose tests do not run in the one that was found. */
export const installer = defineRole(
  'installer',
  resultTool('submit_environment', 'Hand in the environment.', submission),
);
