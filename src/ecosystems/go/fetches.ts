import { quote } from '../../text/quote.ts';
import { attempt, type Call, distinct, firstOperand, operands, replay } from '../shared/calls.ts';
import type { Invocation } from '../shared/runner.ts';
import { fetchLaunched, orNote } from '../shared/shims.ts';
import type { Tree } from '../shared/tree.ts';

const TAKES_VALUE = /^-(tags|ldflags|gcflags|modfile|mod|C)$/;

/** The tools that `go install` names with a version. Without one, it builds from the module, which needs no network. */
function toolsIn({ program, args }: Invocation): string[] {
  const [verb, ...names] = operands(args, TAKES_VALUE);
  return program === 'go' && verb === 'install' && names.every((name) => name.includes('@')) ? names : [];
}

/** Whether a command only downloads modules or installs another module's program. */
export function isInstall(invocation: Invocation): boolean {
  const line = [invocation.program, ...operands(invocation.args, TAKES_VALUE)].join(' ');
  return /^go (mod download\b|get( \.\S*)*$)/.test(line) || toolsIn(invocation).length > 0;
}

/** Statements that fetch the tools which the calls install or run, and the modules that only `go mod tidy` reads. */
export function fetchAhead(tree: Tree, gopath: string, calls: Call[]): string[] {
  const ofGo = calls.filter(({ program }) => program === 'go');
  const installed = distinct(
    ofGo.flatMap((call) =>
      toolsIn(call).map((tool) => {
        // A name that the shell works out is often read from a file of the repository.
        const isComputed = /[$`]/.test(tool);
        const script = isComputed ? replay(tree, { ...call, conditional: false }) : `(cd && go install ${quote(tool)})`;
        return orNote(script, tool);
      }),
    ),
  );
  const launched = ofGo.flatMap((call) => {
    const index = firstOperand(call.args, TAKES_VALUE, 1);
    const name = call.args[index] ?? '';
    const script = `cd && GOBIN="$into/bin" go install ${quote(name)} && ln -s "$into"/bin/* "$into/run"`;
    return call.args[0] === 'run' && name.includes('@') ? { call, length: index + 1, name, script } : [];
  });
  const tidies = ofGo.filter(({ args }) => args[0] === 'mod' && args[1] === 'tidy');
  return [
    ...installed,
    ...distinct(tidies.map((call) => attempt(replay(tree, call)))),
    ...fetchLaunched(gopath, launched),
  ];
}
