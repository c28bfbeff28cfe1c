import type { ReceivedRequest } from '../testkit/model/model-request.ts';
import type { Reply } from '../testkit/model/replies.ts';
import type { ScriptedModel } from '../testkit/model/scripted-model.ts';

/** `turn` counts the model's earlier replies in the same conversation. */
export type Responder = (request: ReceivedRequest, turn: number) => Reply | Promise<Reply>;

/** Has a scripted model answer every request by a rule, where its script would be a list of unknown length. */
export function answering(model: ScriptedModel, respond: Responder): ScriptedModel {
  const reply: Reply = (request) => {
    model.script({ [request.role]: [reply] });
    return respond(request, request.body.messages.filter(({ role }) => role === 'assistant').length);
  };
  return model.script({ planner: [reply], coder: [reply], reviewer: [reply], other: [reply] });
}
