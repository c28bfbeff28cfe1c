import type { Ecosystem } from './ecosystem.ts';
import type { Project } from './project.ts';
import { quote } from './shell.ts';

const THIRD_PARTY = `'{{if not (and .Module (or .Module.Main .Module.Replace))}}{{.ImportPath}}{{end}}'`;

export function detectGo(project: Project): Ecosystem | undefined {
  if (!project.has('go.mod', 'go.work')) return undefined;
  const modules = project.text('go.work').match(/(?<=^\s*(use\s+)?)\.[^\s)]*/gm) ?? ['.'];
  const packages = modules.map((folder) => quote(`${folder}/...`)).join(' ');
  const wanted = /^go (\d\S*)/m.exec(project.text('go.work') || project.text('go.mod'))?.[1];
  const download = project.has('vendor/modules.txt') ? 'go list -mod=vendor' : 'go mod download';
  return {
    name: 'go',
    toolchains: [{ name: 'go', probe: 'go version', wanted: wanted && `>=${wanted}` }],
    install: {
      command: download,
      script: `${download.startsWith('go mod') ? download : `${download} ${packages}`} && ${precompile(modules[0] ?? '.', packages)}`,
      inputs: project.fingerprint((path) => /(^|\/)(go\.(mod|sum|work|work\.sum)|vendor\/modules\.txt)$/.test(path)),
      outputs: ['~/go', '~/.cache/go-build'],
    },
    link: [],
    path: ['~/go/bin'],
    // A toolchain that Go fetched for itself would not be the one that the evidence names.
    env: { GOTOOLCHAIN: 'local', GOPATH: '~/go', GOCACHE: '~/.cache/go-build', GOFLAGS: '-modcacherw -buildvcs=false' },
    offline: { GOPROXY: 'off' },
    checks: [
      { name: 'test', kind: 'test', run: `go test ${packages}` },
      { name: 'vet', kind: 'lint', run: `go vet ${packages}` },
    ],
    formatter: { command: 'gofmt -w', files: /\.go$/ },
  };
}

/**
 * Tests and vets an empty package that imports what the project does. Otherwise every state would compile and analyse
 * the standard library and the dependencies again.
 */
function precompile(module: string, packages: string): string {
  const stub = quote(`${module}/_imports`);
  return `{
  mkdir ${stub} && {
    echo 'package imports'
    go list -e -deps -test -f ${THIRD_PARTY} ${packages} | grep -vE ' |[.]test$|(^|/)(internal|vendor)(/|$)' | sed 's/.*/import _ "&"/'
  } > ${stub}/imports_test.go && { go test ${stub}; go vet ${stub}; rm -r ${stub}; }
  true
}`;
}
