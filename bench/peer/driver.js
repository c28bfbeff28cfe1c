// Loads the peer's SDK, and runs one query in each folder that it is given.
import { serveParent } from '../child.ts';
import { now } from '../clock.ts';

const loading = import(process.env.PEER_ENTRY);

async function solve(cwd, prompt) {
  const { query } = await loading;
  const started = now();
  const options = {
    cwd,
    model: 'claude-opus-5-5',
    systemPrompt: { type: 'preset', preset: 'claude_code' },
    tools: { type: 'preset', preset: 'claude_code' },
    allowedTools: ['Grep', 'Read', 'Edit', 'Bash'],
    settingSources: [],
  };
  let result;
  for await (const message of query({ prompt, options })) {
    if (message.type === 'result') result = { started, ended: now() };
  }
  return result;
}

serveParent(({ folders, prompt }) => Promise.all(folders.map((folder) => solve(folder, prompt))));
