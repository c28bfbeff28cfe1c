import { Conversation, type ConversationOptions } from '../agent/conversation.ts';
import { Instructions } from '../agent/instructions.ts';
import { Outputs } from '../agent/outputs.ts';
import { createTools } from '../agent/tools/toolbox.ts';
import type { Worktree } from '../agent/tools/worktree.ts';
import type { PipelineContext } from './context.ts';

/** A checkout for a role whose edits go nowhere. Dependencies are installed only if it turns out to need them. */
export function scratchCheckout(pipeline: PipelineContext, commit: string, mayRun: boolean) {
  const checkout = pipeline.workspace.beginCheckout(commit);
  let preparing: Promise<unknown> | undefined;
  const installed = () => {
    preparing ??= pipeline.inBackground(checkout.filled.then(() => pipeline.verifier.prepare(checkout)));
    return preparing;
  };
  // Every tool that can change a checkout waits for its install first.
  const isUntouched = () => preparing === undefined;
  return { checkout, writable: mayRun, mayRun, installed, isUntouched, remove: () => checkout.remove() };
}

/** A role in a fresh context, with its tools on a checkout. */
export function createAgent<Result>(
  pipeline: PipelineContext,
  access: Pick<Worktree, 'checkout' | 'writable' | 'mayRun' | 'installed' | 'onCreate'>,
  options: Omit<ConversationOptions<Result>, 'tools' | 'onToolCall' | 'onCompaction'>,
): { conversation: Conversation<Result>; instructions: Instructions } {
  const instructions = new Instructions(pipeline.repository, pipeline.trustedFiles, pipeline.config.context);
  const worktree: Worktree = {
    ...access,
    sandbox: pipeline.executionHost.sandbox,
    signal: pipeline.signal,
    outputs: new Outputs(pipeline.journal),
    withServices: (script) => pipeline.verifier.withServices(script),
    instructionsFor: (path) => instructions.above([path]),
  };
  const tools = createTools(options.role.name, worktree, {
    commands: pipeline.config.tools,
    operatorTools: pipeline.operatorTools,
  });
  const onCompaction = () => instructions.forgetNested();
  const onToolCall = (description: string) => pipeline.report({ kind: 'tool', description });
  return { conversation: new Conversation(pipeline, { ...options, tools, onToolCall, onCompaction }), instructions };
}
