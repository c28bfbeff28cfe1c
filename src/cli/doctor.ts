import { loadEnvironment, withKeptCredentials } from '../config/data-dir.ts';
import { type Environment, secretsOf, withoutBlanks } from '../config/environment.ts';
import { redact } from '../policy/redact.ts';
import { count } from '../policy/text.ts';
import { printable } from '../report/harmless.ts';
import type { Paint } from '../report/terminal.ts';
import { type Check, type Finding, failureOf, perform, warning } from './doctor/check.ts';
import { github } from './doctor/github.ts';
import { dataFolder, git, ripgrep, sandbox, toolchains } from './doctor/machine.ts';
import { dashboard, database, mcp, model, spending } from './doctor/services.ts';
import { paintFor } from './screen.ts';

const CHECKS: Record<string, Check> = {
  git,
  ripgrep,
  sandbox,
  toolchains,
  data: dataFolder,
  database,
  github,
  model,
  mcp,
  dashboard,
  spending,
};

const MARKS = { ok: ['green', '✓'], warning: ['yellow', '!'], failed: ['red', '✗'] } as const;
const NAME_WIDTH = 12;

type Reported = Finding & { check: string };

/** Checks what `serve` would find here. It changes nothing, so it can run beside a server. */
export async function doctorCommand({ json }: { json?: boolean }, signal: AbortSignal): Promise<number> {
  const { env, problems } = environment();
  const secrets = secretsOf(env);
  const paint = paintFor(process.stdout);
  const started = Object.entries(CHECKS).map(([check, run]) => ({ check, found: perform(run, env, signal) }));

  const findings: Reported[] = [];
  for (const { check, found } of [{ check: 'settings', found: problems }, ...started]) {
    const results = await found;
    signal.throwIfAborted();
    for (const result of results) {
      const finding = { check, ...result, detail: redact(result.detail, secrets) };
      findings.push(finding);
      if (!json) console.log(lineOf(paint, finding));
    }
  }
  const having = (status: Finding['status']) => findings.filter((finding) => finding.status === status).length;
  const sound = having('failed') === 0;
  if (json) console.log(JSON.stringify({ version: 1, ok: sound, findings }, null, 2));
  else console.log(`\n${count(having('failed'), 'failure')}, ${count(having('warning'), 'warning')}.`);
  return sound ? 0 : 1;
}

/** The variables that `serve` would see, or as many of them as can be read, and what is wrong with them. */
function environment(): { env: Environment; problems: Finding[] } {
  let env = withoutBlanks(process.env);
  const problems: Finding[] = [];
  try {
    const loaded = loadEnvironment('.env', process.env);
    env = loaded.env;
    problems.push(...loaded.mistakes.map(({ detail, remedy }) => warning(detail, remedy)));
    return { env: withKeptCredentials(env), problems };
  } catch (error) {
    return { env, problems: [...problems, failureOf(error)] };
  }
}

function lineOf(paint: Paint, finding: Reported): string {
  const [colour, mark] = MARKS[finding.status];
  const text = printable(finding.status === 'ok' ? finding.detail : `${finding.detail}\n→ ${finding.remedy}`);
  return `${paint(colour, mark)} ${finding.check.padEnd(NAME_WIDTH)}${text.replaceAll('\n', `\n${' '.repeat(NAME_WIDTH + 2)}`)}`;
}
