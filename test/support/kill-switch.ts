// Loaded into a server with `--import`. It sends the process SIGKILL at the moment that KILL_AT names.
import { Journal } from '../../src/store/journal.ts';
import { afterMessage, afterStep, beforeReply, beforeStep } from './moments.ts';

const at = (moment) => moment === process.env.KILL_AT && process.kill(process.pid, 'SIGKILL');
const { step, append } = Journal.prototype;

Journal.prototype.step = async function (name, schema, work) {
  const result = await step.call(this, name, schema, async () => {
    const done = await work();
    at(beforeStep(name));
    return done;
  });
  at(afterStep(name));
  return result;
};

Journal.prototype.append = async function (conversation, position, ...rest) {
  at(beforeReply({ conversation, position }));
  await append.call(this, conversation, position, ...rest);
  at(afterMessage({ conversation, position }));
};
