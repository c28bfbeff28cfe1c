// Loads the peer's SDK, and runs one query in each folder that it is given.
// It imports nothing of the benchmark's, since loading TypeScript would count as the peer's start.
const now = () => Number(process.hrtime.bigint()) / 1e6;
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

process.on('message', async ({ folders, prompt }) => {
  process.send(await Promise.all(folders.map((folder) => solve(folder, prompt))));
});
process.once('disconnect', () => process.exit());
