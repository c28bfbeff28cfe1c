const STYLE = `
:root { color-scheme: light dark; --line: light-dark(#d0d7de, #3d444d); --muted: light-dark(#59636e, #9198a1) }
body { font: 16px/1.5 system-ui, sans-serif; max-width: 36rem; margin: 3rem auto; padding: 0 1rem }
label, legend { display: block; font-weight: 600; margin-top: 1.25rem; padding: 0 }
fieldset { border: 0; margin: 0; padding: 0 }
fieldset label { font-weight: 400; margin-top: .5rem }
small { display: block; color: var(--muted); font-weight: 400 }
input:not([type=radio]) { box-sizing: border-box; width: 100%; margin-top: .25rem; padding: .5rem; font: inherit;
  border: 1px solid var(--line); border-radius: 6px }
button, .button { display: inline-block; margin-top: 1.5rem; padding: .6rem 1.1rem; font: inherit; font-weight: 600;
  color: #fff; background: #1f883d; border: 0; border-radius: 6px; cursor: pointer; text-decoration: none }
[role=alert] { padding: .75rem 1rem; border: 1px solid #cf222e; border-radius: 6px }`;

const escaped = (text = '') => text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);

function page(title: string, body: string): string {
  return `<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>${title}</title><style>${STYLE}</style><h1>${title}</h1>${body}</html>`;
}

export function formPage(
  token: string,
  values: Record<string, string | undefined>,
  hasKey: boolean,
  problems: string[] = [],
) {
  const relay = values.delivery === 'relay';
  const key = `<label>Anthropic API key<small>Kept on this machine only, in a file that only this user can read.</small>
<input name="apiKey" type="password" required autocomplete="off"></label>`;
  return page(
    'Set up Patchproof',
    `<p>This registers a private GitHub App that only you run.</p>
${problems.length > 0 ? `<p role="alert">${problems.map(escaped).join('<br>')}</p>` : ''}
<form method="post" action="/setup?token=${escaped(token)}">
<label>Name of the App<small>It must be unique on GitHub.</small>
<input name="name" required maxlength="34" value="${escaped(values.name)}"></label>
<label>Organisation<small>The one that owns the repositories. Leave it empty for your own account.</small>
<input name="organisation" value="${escaped(values.organisation)}"></label>
<fieldset><legend>How GitHub reaches this server</legend>
<label><input type="radio" name="delivery" value="public" ${relay ? '' : 'checked'}> A public URL
<small>Such as https://patchproof.example.com, forwarded to this port.</small></label>
<label><input type="radio" name="delivery" value="relay" ${relay ? 'checked' : ''}> A webhook relay
<small>For trying it on a machine with no public address: paste a channel from
<a href="https://smee.io/new" target="_blank" rel="noreferrer">smee.io/new</a>. The relay, and anyone who knows the
channel, sees every payload, including the text of private issues.</small></label>
<input name="url" type="url" required aria-label="URL" placeholder="https://" value="${escaped(values.url)}"></fieldset>
${hasKey ? '' : key}
<button>Continue</button></form>`,
  );
}

export function handoverPage(action: string, manifest: { default_permissions: Record<string, string> }): string {
  const permissions = Object.entries(manifest.default_permissions).map(
    ([name, level]) => `<li>${escaped(name.replace('_', ' '))}: ${escaped(level)}</li>`,
  );
  return page(
    'Register the App',
    `<p>GitHub will ask you to confirm an App with these permissions, and then send you back here.</p>
<ul>${permissions.join('')}</ul>
<form method="post" action="${escaped(action)}"><input type="hidden" name="manifest" value="${escaped(JSON.stringify(manifest))}">
<button>Register on GitHub</button></form>`,
  );
}

export function donePage(appUrl: string, keptIn: string): string {
  return page(
    'Patchproof is registered',
    `<p>Its credentials are in <code>${escaped(keptIn)}</code>, and the server is starting.</p>
<p>Install the App on a repository, then label an issue <code>agent</code>.</p>
<a class="button" href="${escaped(appUrl)}/installations/new">Install the App</a>`,
  );
}

export function problemPage(problem: string): string {
  return page('Set-up cannot go on', `<p role="alert">${escaped(problem)}</p>`);
}
