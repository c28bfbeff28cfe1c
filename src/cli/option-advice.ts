import type { AgentOptions } from './local-agent.ts';

/** The configuration key that each option overrides. */
const KEYS = { budget: 'budget.usd', model: 'model' } as const;

/** A remedy that names the option in place of the key which it overrides, since editing that key would change nothing. */
export function adviseOptions(remedy: string, options: AgentOptions): string {
  const given = (['budget', 'model'] as const).filter((name) => options[name] !== undefined);
  return given.reduce(
    (text, name) => text.replace(`\`${KEYS[name]}\` in \`.github/agent.yml\``, `\`--${name}\``),
    remedy,
  );
}
