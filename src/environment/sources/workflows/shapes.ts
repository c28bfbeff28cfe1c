import { z } from 'zod';
import { located, type Template } from './document.ts';

/** GitHub's parser has checked its type. Nearly any value may be an expression, so it is looked into once evaluated. */
const template = z.custom<Template>().optional();
const patterns = z
  .union([z.array(z.string()), z.string().transform((one) => [one])])
  .optional()
  .catch(undefined);
const inputs = z.record(z.string(), z.object({ default: template, type: template }).catch({})).catch({});
const outputs = z.record(z.string(), z.object({ value: template }).catch({})).catch({});

const step = located({
  id: z.string().optional(),
  name: template,
  if: template,
  run: template,
  uses: z.string().optional(),
  with: template,
  env: template,
  shell: template,
  'working-directory': template,
  'continue-on-error': template,
  'timeout-minutes': template,
});

const job = located({
  name: template,
  if: template,
  needs: patterns,
  'runs-on': template,
  strategy: template,
  environment: template,
  container: template,
  services: template,
  env: template,
  defaults: template,
  outputs: template,
  'continue-on-error': template,
  steps: z.array(step).default([]),
  uses: z.string().optional(),
  with: template,
});

const trigger = z
  .object({
    types: patterns,
    branches: patterns,
    'branches-ignore': patterns,
    tags: patterns,
    'tags-ignore': patterns,
    paths: patterns,
    'paths-ignore': patterns,
    inputs,
    outputs,
  })
  .catch({ inputs: {}, outputs: {} });

/** `on` may be one event, a list of them, or a mapping from each to its filters. */
const toMapping = (on: unknown) =>
  typeof on === 'string' || Array.isArray(on) ? Object.fromEntries([on].flat().map((event) => [event, {}])) : on;

/** The parts of a workflow that decide what it runs. */
export const workflowShape = z.object({
  on: z.preprocess(toMapping, z.record(z.string(), trigger)),
  env: template,
  defaults: template,
  jobs: z.record(z.string(), job),
});

/** The parts of an action that decide what it runs. Only a composite action has steps. */
export const actionShape = z.object({ inputs, outputs, runs: z.object({ steps: z.array(step).optional() }) });

export type WorkflowSource = z.infer<typeof workflowShape>;
export type ActionSource = z.infer<typeof actionShape>;
export type JobSource = z.infer<typeof job>;
export type StepSource = z.infer<typeof step>;
export type TriggerSource = z.infer<typeof trigger>;
