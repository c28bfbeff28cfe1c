import { quote } from '../../text/quote.ts';
import { type Call, callText, distinct, operands } from '../shared/calls.ts';
import type { Invocation } from '../shared/runner.ts';
import { orNote } from '../shared/shims.ts';

const TAKES_VALUE = /^(--(vers(ion)?|git|branch|tag|rev|features|bin|root|target|manifest-path)|-[Fj])$/;

const words = ({ args }: Invocation) => operands(args, TAKES_VALUE).filter((word) => !word.startsWith('+'));

/** Whether a command fetches crates, installs another crate's program, or sets up the toolchain, which is provided. */
export function isInstall(invocation: Invocation): boolean {
  const { program, args } = invocation;
  const [verb = ''] = words(invocation);
  if (program === 'rustup') return /^(component|target|toolchain|install|update|default|override|set|show)$/.test(verb);
  return program === 'cargo' && /^(fetch|b?install)$/.test(verb) && !args.some((arg) => arg.startsWith('--path'));
}

/** Statements that install the crates' programs. Each takes minutes to compile, so only those that some call starts. */
export function installTools(calls: Call[]): string[] {
  const others = calls.filter((call) => !isInstall(call));
  const started = new Set(others.map((call) => (call.program === 'cargo' ? `cargo-${words(call)[0]}` : call.program)));
  const crates = (call: Call) => words(call).slice(1);
  const isStarted = (crate: string) =>
    [...started].some((name) => name !== '' && crate.replace(/(-cli)?(@.*)?$/, '') === name);
  const wanted = calls.filter((call) => call.program === 'cargo' && isInstall(call) && crates(call).some(isStarted));
  return distinct(
    wanted.map((call) => {
      const command =
        words(call)[0] === 'binstall' ? `cargo install --locked ${crates(call).map(quote).join(' ')}` : callText(call);
      return orNote(`(cd && ${command})`, crates(call).join(', '));
    }),
  );
}
